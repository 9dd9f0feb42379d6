"""Benchmarks. Run them with `python3 dev.py bench`; docs/performance.md holds the figures."""
