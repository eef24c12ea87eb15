"""Benchmarks beside other libraries. Each runs as `python -m benchmarks.NAME`."""
