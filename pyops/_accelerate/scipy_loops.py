"""Which of SciPy's ufuncs take pyops's loops. Nothing here imports SciPy."""

import inspect
from types import ModuleType

import numpy as np

from pyops._core.settings import cpu_capability
from pyops._elementwise.specs import SPECS
from pyops.special import __all__ as special_names

MODULE = "scipy.special"
CODES = "fd"


def replaced_in_scipy(special: ModuleType) -> dict[str, np.ufunc]:
    """The ufuncs of `scipy.special` to patch on the current back end, under pyops's names."""
    if cpu_capability() == "scalar":
        return {}
    found = {
        # Under SCIPY_ARRAY_API, a Python function stands in front of each ufunc.
        name: inspect.unwrap(getattr(special, spec.scipy))
        for name, spec in SPECS.items()
        if spec.scipy in special_names and hasattr(special, spec.scipy)
    }
    return {name: ufunc for name, ufunc in found.items() if isinstance(ufunc, np.ufunc)}
