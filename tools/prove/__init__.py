"""Measures each function's worst error: `python -m tools.prove [FUNCTION ...]`."""
