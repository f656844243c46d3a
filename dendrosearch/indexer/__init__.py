"""From documents to token arrays, and from those to the Whoosh index and the term matrix."""
