"""From a query to its answer: ranked hits, the best cluster, and labelled groups."""
