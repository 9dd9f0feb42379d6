"""Finding and mending damage. Whatever is replaced is set aside."""
