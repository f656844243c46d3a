"""The measures of rankings and clusters, and the tests of their significance."""
