"""From paths, records and DataFrames to one stream of documents."""
