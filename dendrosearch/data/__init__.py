"""Readers: from users' files to documents and topics."""
