"""Fused expressions.

trace -> graph -> lower (types and kernels) -> schedule (passes and buffers) -> _native (the call).
"""

from pyops._fuse.function import fuse

__all__ = ["fuse"]
