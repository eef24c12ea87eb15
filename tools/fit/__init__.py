"""Fits the coefficients in src/simd/math/fitted: `python -m tools.fit [FAMILY ...]`."""
