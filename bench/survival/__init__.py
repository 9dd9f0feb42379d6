"""Faults and crowds against real stores. `python3 dev.py bench survival` runs the full counts."""
