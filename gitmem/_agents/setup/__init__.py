"""Registering gitmem in a client's own settings, and taking it out again.

Each client's module has `edits(command, trust)`, which says how its files would change
and changes none, and `registered()`, which reads back what they hold.
"""
