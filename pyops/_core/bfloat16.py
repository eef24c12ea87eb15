"""bfloat16 for NumPy, which cannot convert a tensor's."""

import numpy as np

from pyops._core import arrays
from pyops._core.arrays import Array


def widened(x: Array) -> Array:
    """bfloat16 as float32, which NumPy can compute with. Other types are left as they are."""
    if arrays.type_name(x.dtype) != "bfloat16":
        return x
    bits = x.view(np.dtype(np.uint16).newbyteorder("=" if x.dtype.isnative else "S"))
    return np.asarray(np.left_shift(bits, 16, dtype=np.uint32)).view(np.float32)
