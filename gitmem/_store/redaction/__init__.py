"""Keeping secrets out of a scope's files, and purging text from its history."""
