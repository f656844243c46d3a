"""Turning documents into token arrays, and those into the Whoosh index and the term matrix."""
