"""Trees and topics for other programs, and as pictures."""
