"""The writers. Each reads a revision, gets a plan, guards it, merges it onto head and commits."""
