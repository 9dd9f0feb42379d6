"""Finding and redacting secrets, personal data and purged texts. Pure: no file is touched here."""

VERSION = 1
"""Raise it when a detector finds more. Every store is then scrubbed again, once."""
