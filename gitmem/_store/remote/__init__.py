"""This machine's copy of a remote, and the ways to reach it."""
