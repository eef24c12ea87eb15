"""The `out=` that a fused function gains."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from pyops._core import arrays
from pyops._core.arguments import shown
from pyops._fuse import _native


def pair_with_outs(returned: Any, out: Any) -> tuple[list[Any], list[Any], Callable[..., Any]]:
    """The results, an array or None for each, and what puts a list of them together again."""
    kind = type(returned)
    several = issubclass(kind, tuple | list)
    results = list(returned) if several else [returned]
    outs = list(out) if type(out) is tuple else [out]
    if len(outs) != len(results):
        raise ValueError(
            f"out must have one entry for each of the {len(results)} results, not {len(outs)}"
        )
    views = [_check(x, out) for x, out in zip(results, outs, strict=True) if out is not None]
    if any(itertools.starmap(arrays.overlap, itertools.combinations(views, 2))):
        raise ValueError("the arrays of out overlap each other")
    return results, outs, getattr(kind, "_make", kind) if several else _only


def _only(results: list[Any]) -> Any:
    return results[0]


def _check(result: Any, out: Any) -> Any:
    if not issubclass(out.__class__, np.ndarray):
        raise TypeError(f"out must be a NumPy array, or a tuple of them, not {shown(out)}")
    if type(result) in (bool, int, float, complex):
        result = np.asarray(result)
    if result.__class__ is not np.ndarray and not isinstance(result, np.generic):
        raise TypeError(
            f"out= needs a NumPy array or a number as the result, not a {result.__class__.__name__}"
        )
    is_stand_in = type(out) is _native.StandIn
    view = _native.outline(out) if is_stand_in else arrays.view(out, "out")
    arrays.claim_view(out, view, [])
    if view.shape != result.shape:
        raise ValueError(f"out has the shape {view.shape}, but the result has {result.shape}")
    if result.dtype != view.dtype and not np.can_cast(result.dtype, view.dtype, "same_kind"):
        raise TypeError(
            f"the result, of dtype {result.dtype}, cannot go into an out of {view.dtype}"
        )
    return view


def detached(pairs: list[tuple[Any, Any]], outs: list[Any]) -> list[tuple[Any, Any]]:
    """(out, result), with a copy for a result that some out would overwrite before its turn."""
    targets = [out for out in outs if out is not None]
    if len(targets) == 1:
        return pairs
    return [
        (out, np.copy(x) if any(np.may_share_memory(x, other) for other in targets) else x)
        for out, x in pairs
    ]
