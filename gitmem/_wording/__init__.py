"""Putting records into words, the same way in the terminal and on the page."""
