"""Recall: finding entries again."""
