"""The Python code that _native calls. It imports none of it, since all of it imports _native."""

import functools
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

from pyops._fuse import (
    _native,
    array_likes,
    escapes,
    functions,
    kernels,
    on_scipy,
    outs,
    proxy,
    rules,
    stand_in,
)
from pyops._fuse.on_dask import Lazy
from pyops._fuse.on_pandas import Table
from pyops._fuse.on_xarray import Labelled
from pyops._fuse.schedule import Schedule


def _chained(steps: Sequence[Callable[[Any], Any]]) -> Callable[[Any], Any]:
    return lambda x: functools.reduce(lambda view, step: step(view), steps, x)


def connect() -> None:
    stand_in.add_methods()
    proxy.Held.kinds[:] = Table, Labelled, Lazy
    _native.connect(
        SimpleNamespace(
            schedule=Schedule,
            chained=_chained,
            call_function=functions.call,
            harmless_arguments=functions.harmless_arguments,
            has_rules=rules.has_rules,
            resolve=rules.resolve,
            cast_route=kernels.cast_route,
            part_route=kernels.part_route,
            container_size=proxy.container_size,
            proxy=proxy.proxy,
            as_arrays=array_likes.as_arrays,
            as_tensors=array_likes.as_tensors,
            pair_with_outs=outs.pair_with_outs,
            detached=outs.detached,
            uses_softmax=on_scipy.is_used_by,
            with_our_softmax=on_scipy.copy_of,
            sweep=escapes.Sweep,
        )
    )
