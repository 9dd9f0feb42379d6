"""Search by meaning: the `semantic` extra. Only `catalog` can be imported without it."""
