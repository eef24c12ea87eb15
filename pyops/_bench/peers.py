"""The same function in NumPy, SciPy and PyTorch, where they are installed and have it."""

import functools
import importlib
import importlib.util
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pyops._inputs import Floats
from pyops._ufuncs import UFUNCS

_LIBRARIES = {"NumPy": "numpy", "SciPy": "scipy.special", "PyTorch": "torch"}
_SCIPY_NAMES = {"sigmoid": "expit", "lgamma": "gammaln"}
_TORCH_LAYERS = {"gelu", "silu", "softplus"}


@functools.cache
def installed() -> dict[str, Any]:
    return {
        library: importlib.import_module(module)
        for library, module in _LIBRARIES.items()
        if importlib.util.find_spec(module.partition(".")[0])
    }


def versions() -> str:
    roots = {name: module.__name__.partition(".")[0] for name, module in installed().items()}
    return ", ".join(
        f"{name} {importlib.import_module(root).__version__}" for name, root in roots.items()
    )


def set_num_threads(count: int) -> None:
    if torch := installed().get("PyTorch"):
        torch.set_num_threads(count)


def _calls(name: str, operands: Sequence[Floats], allocate: bool) -> dict[str, Callable[[], Any]]:
    """A call for each peer. Unless `allocate`, it writes into an array of its own where it can."""
    found: dict[str, Callable[[], Any]] = {}
    for library, module in installed().items():
        convert = module.from_numpy if library == "PyTorch" else np.asarray
        options = {} if allocate else {"out": convert(np.empty_like(operands[0]))}
        if library == "PyTorch" and name in _TORCH_LAYERS:
            function, options = getattr(module.nn.functional, name), {}
        else:
            spelling = _SCIPY_NAMES.get(name, name) if library == "SciPy" else name
            function = getattr(module, spelling, None)
        if function:
            found[library] = functools.partial(function, *map(convert, operands), **options)
    return found


def contenders(
    name: str, operands: Sequence[Floats], allocate: bool
) -> dict[str, Callable[[], Any]]:
    """pyops's call and the peers', once all have been seen to compute the same thing."""
    options: dict[str, Any] = {} if allocate else {"out": np.empty_like(operands[0])}
    calls: dict[str, Callable[[], Any]] = {
        "pyops": functools.partial(UFUNCS[name], *operands, **options)
    }
    calls |= _calls(name, operands, allocate)
    ours = calls["pyops"]()
    for library, call in calls.items():
        if not np.allclose(call(), ours, rtol=1e-4, atol=1e-5, equal_nan=True):
            raise ArithmeticError(f"{library} and pyops disagree on {name}")
    return calls
