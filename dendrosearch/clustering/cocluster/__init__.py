"""Co-clustering, which clusters documents and terms together."""
