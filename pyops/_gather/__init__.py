"""Bounds-checked gather: by slices, by elements and by index tuples."""
