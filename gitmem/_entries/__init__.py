"""Entries as pure values: parse, edit, diff and merge. Nothing here touches a file."""
