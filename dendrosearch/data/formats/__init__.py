"""A reader for each format. Some give records, whose columns are chosen later; some documents."""
