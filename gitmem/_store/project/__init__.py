"""Which project a folder or session belongs to, and reading that project's own code."""
