"""What a query asks for, and which documents obey it."""
