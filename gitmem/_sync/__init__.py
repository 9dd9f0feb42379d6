"""Sync: which scope goes to which remote, and fetching, merging and pushing it."""
