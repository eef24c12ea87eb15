"""Fused functions: see "Fusion" in docs/architecture.md. The stages of a call, in order:

call: function.py, _caller.pxi, _arguments.pxi, array_likes.py, dims.py, outs.py, escapes.py
    Wraps the arguments, and at the end computes what is still referred to.
reach: _reach.pxi, _receipts.pxi, code_facts.py
    Finds the arrays that the body can also get at without a stand-in.
stand-ins: _stand_in.pxi, _surface.pxi, stand_in.py, functions.py, _forward.pxi
    An ndarray's surface. What it cannot fuse goes to NumPy.
recording: rules.py, kernels.py, _operations.pxi, _record.pxi, _nodes.pxi, _layouts.pxi, _small.pxi
    Asks NumPy for an operation's types, and makes typed kernel calls. Small ones run at once.
other steps: reductions.py, _reductions.pxi, _look_ups.pxi, _rolls.pxi
    Reductions, table[indices] and np.roll as nodes.
ordering: _runs.pxi, _lines.pxi
    Computes the postponed readers of memory before it is written, cuts long runs, and ends a pass
    where its rows would not fit the cache.
planning: graph.py, marks.py, order.py, registers.py, schedule.py
    Orders the steps of one pass, makes the register machine's programs, and gives out slots. Plans
    are cached by the graph's bytes.
running: _passes.pxi, _spares.pxi, src/simd/fuse/
    Finds arrays for the results, and runs the steps tile by tile.
other libraries: proxy.py, on_pandas.py, on_xarray.py, on_dask.py, on_scipy.py
    Proxies that hold stand-ins, a list of steps for Dask, and SciPy's softmax.

Beside the stages, hooks.py is what the Cython code calls in Python, and _threads.pxi is its lock.
explain.py is `explain()`. pickles.py and stored.py are the two formats of a pickle.
"""

from pyops._fuse.function import fuse

__all__ = ["fuse"]
