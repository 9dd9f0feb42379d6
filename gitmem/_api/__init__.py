"""`Memory`, the one API that every door uses, and the work behind its methods."""
