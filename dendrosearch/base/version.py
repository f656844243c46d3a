"""The version, which reports and results record."""

VERSION = "0.1.0.dev0"
