"""Builds the wheel for each CPU family and runs the test suite on it: see docs/platforms.md."""
