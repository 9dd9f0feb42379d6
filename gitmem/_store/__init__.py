"""Scopes, the write path and history. The only package that uses pygit2.

Nothing is imported here: `disk`, `home`, `scope` and `worktree` load without git or the parser.
"""
