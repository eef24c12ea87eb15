"""A pickle made by any release loads in every later one, so new ones name only public modules.

pickles/VERSION holds dicts of objects that this release pickled. Never change those files: a
release with a new format, or with new names, adds a folder.
"""

import importlib
import operator
import pickle
import pickletools
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pyops as po
from pyops._elementwise.ufuncs import UFUNCS

pytestmark = pytest.mark.host

PICKLES = Path(__file__).with_name("pickles")
PUBLIC_MODULES = {"pyops", "pyops.cuda", "pyops.onnx", "pyops.ufuncs"}


def stored(name, release="0.1.0"):
    return pickle.loads((PICKLES / release / f"{name}.pickle").read_bytes())


every_release = pytest.mark.parametrize("release", sorted(path.name for path in PICKLES.iterdir()))


def test_this_release_has_its_pickles():
    assert (PICKLES / po.__version__).is_dir()


@every_release
def test_ufuncs_and_functions(release):
    """With the ufuncs behind the wrappers, and the function that a DeviceArray's pickle calls."""
    objects = stored("functions", release)
    assert len(objects) > 130
    for name, loaded in objects.items():
        module, _, ufunc = name.partition(".")
        expected = UFUNCS[ufunc] if module == "_ufuncs" else operator.attrgetter(name)(po)
        assert loaded is expected, name


@every_release
def test_onnx_operators(release):
    operators = {each.__name__: each for each in po.onnx.OPS}
    loaded = stored("onnx", release)
    assert loaded and loaded.items() <= operators.items()


def test_onnx_elementwise_operators():
    operators = {each.__name__: each for each in po.onnx.OPS}
    assert len(stored("onnx_elementwise")) > 40
    assert stored("onnx_elementwise").items() <= operators.items()


def test_the_tasks_of_lazy_pooling():
    """Of `max_pool(x, 3, stride=2, padding=1, return_indices=True)`, in chunks of 3 and 4."""
    first, second = stored("dask_tasks").values()
    chunks = np.array([3, 1, 4]), np.array([1, 5, 9, 2])
    assert np.array(first(*chunks)).tolist() == [[3, 4], [0, 2]]
    assert np.array(second(chunks[1])).tolist() == [[9, 9], [5, 5]]


def test_a_fused_function_of_each_operation(fusing):
    functions = stored("fused_operations")
    assert len(functions) > 170
    floats = np.array([[0.3, 0.7], [0.6, 0.2], [0.9, 0.8]])
    integers = np.array([[12, 7], [10, 7]])
    for (module, name, arity), fused in functions.items():
        on_integers = any(word in name for word in ("bitwise", "saturating", "invert", "_or_"))
        on_integers |= name in ("__and__", "__xor__")
        args = (integers if on_integers else floats + ("cosh" in name))[:arity]
        expected = getattr(importlib.import_module(module), name)(*args)
        np.testing.assert_allclose(fused(*args), expected, 1e-14, strict=True, err_msg=name)


@pytest.mark.parametrize("dims", ["dict", "text", "decorator"])
def test_fused_functions_with_dims(dims, fusing):
    """def f(x, /, y, *, scale=0.5):
        t = other_name = np.clip(x, None, 3) * np.float32([1, 2, 4])
        scale *= 2
        t += y.astype(">i2") * scale
        return (other_name.copy() * np.complex64(1j)).imag, t.sum(0, keepdims=True), t.max()

    Its dims were {"x": ("n",), "y": ("n",)} or "-1:0=n". The decorator is `fuse(dims="-1:0=n")`.
    """
    fused = stored("fused_with_dims")[dims]
    x, y = np.array([1.0, 2, 5]), np.array([4.5, 16, 64])
    if dims == "decorator":
        fused = fused(lambda x, y: x + y)
        assert fused(x, y).tolist() == [5.5, 18, 69]
    else:
        assert [result.tolist() for result in fused(x, y)] == [[5, 20, 76], [101], 76]
        assert fused(x, y=y, scale=0)[2] == 12
        with pytest.raises(TypeError, match="too many positional"):
            fused(x, y, 1.0)
    with pytest.raises(ValueError, match="'n' is 3 in x"):
        fused(x, y[:1])


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="it holds the bytecode of Python 3.11")
def test_fused_functions_that_hold_code(fusing):
    """@fuse(dims={"x": ("n",), "y": ("n",)})
    def outer(x, /, y, *, scale=0.5):
        t = inner(x) + offset
        t += y * scale
        return t, t.sum() if scale else outer(x, y, scale=1)[1]

    Its closure has `inner = fuse(lambda x: clip(x, 0, 3))`, and `offset = np.array([1.0, 2, 4])`.
    """
    outer, decorator = stored("fused_code", "0.2.0").values()
    x, y = np.array([1.0, 2, 5]), np.array([4.0, 16, 64])
    assert [result.tolist() for result in outer(x, y)] == [[4, 12, 39], 55]
    assert outer(x, y=y, scale=0)[1] == 97
    for fused in (outer, decorator(lambda x, y: x + y)):
        with pytest.raises(ValueError, match="'n' is 3 in x"):
            fused(x, y[:1])


X = np.array([3.0, 1, 4, 1, 5, 9, 2, 6])
LAZY = {
    "sum": 31,
    "argmax": 5,
    "var": (173 - 31**2 / 8) / 7,  # with ddof=1
    "softmax": np.exp(X) / np.exp(X).sum(),
    "minmax": 9,  # its second result
    "logsumexp": np.log(X @ np.exp(X)),  # with b=x
    "cumsum": [3, 4, 8, 9, 14, 23, 25, 31],
    "move_mean": [2, 8 / 3, 2, 10 / 3, 5, 16 / 3, 17 / 3, 4],  # of 3, centred, min_count=1
    "max_pool": [3, 4, 9, 9],  # of 3, stride=2, padding=1
    "fused": X * X + 1,
}


@pytest.mark.parametrize("name", LAZY)
def test_the_graphs_of_lazy_functions(name):
    """Each is its tasks and the keys of its result, without the three chunks of x."""
    import dask

    tasks, keys = stored("dask_graphs", "0.2.0")[name]
    chunks = {("x", i): chunk for i, chunk in enumerate(np.split(X, [3, 4]))}
    np.testing.assert_allclose(np.hstack(dask.get(tasks | chunks, keys)), LAZY[name], 1e-14)


def load_in_a_fresh_process(data):
    code = "import pickle, sys; pickle.load(sys.stdin.buffer)"
    subprocess.run([sys.executable, "-P", "-c", code], input=data, check=True)


@pytest.mark.parametrize("path", sorted(PICKLES.glob("*/*.pickle")), ids=lambda path: path.stem)
def test_a_stored_pickle_loads_where_pyops_is_not_imported(path):
    if path.stem == "fused_code" and sys.version_info[:2] != (3, 11):
        pytest.skip("it holds the bytecode of Python 3.11")
    load_in_a_fresh_process(path.read_bytes())


def test_an_old_path_can_be_the_first_import_of_pyops():
    load_in_a_fresh_process(b"cpyops._wrappers\nclip\n.")


def strings(data):
    return {value for _, value, _ in pickletools.genops(data) if isinstance(value, str)}


def modules_named(data):
    """Before protocol 4 a global is one string, "module name". No graph's node is a module."""
    words = {text.partition(" ")[0] for text in strings(data)}
    nodes = {f"pyops.{name}" for name in UFUNCS}
    return {word for word in words - nodes if re.fullmatch(r"pyops(\.\w+)*", word)}


def test_the_old_paths_are_just_those_that_stored_pickles_need():
    named = set().union(*(modules_named(path.read_bytes()) for path in PICKLES.glob("*/*.pickle")))
    gone = {name for name in named if importlib.import_module(name).__name__ != name}
    assert gone == set(po._OLD_PATHS)


@pytest.mark.parametrize("protocol", [2, pickle.HIGHEST_PROTOCOL])
def test_new_pickles_name_only_public_modules(protocol):
    by_name = [getattr(po, name) for name in po.__all__ if name != "__version__"]
    by_name += [getattr(po.cuda, name) for name in po.cuda.__all__]
    by_name += [*UFUNCS.values(), *po.onnx.OPS, po.add.at]
    fused = po.fuse(lambda x, y=2: po.where(x > y, po.erf(x), 0).sum(), dims={"x": ("n",)})
    data = pickle.dumps((by_name, fused, fused.explain, po.fuse(dims="0:0=n")), protocol)
    assert modules_named(data) == PUBLIC_MODULES
    assert all(map(operator.is_, pickle.loads(data)[0], by_name))
    load_in_a_fresh_process(data)


def test_the_code_inside_a_fused_functions_pickle_names_only_public_modules():
    inner = po.fuse(lambda x: po.clip(po.erf(x), 0, 1))
    code = po.fuse(lambda x: inner(x), dims="0:0=n").__reduce__()[1][-1]
    assert "_blank_fused" in strings(code)
    assert modules_named(code) <= PUBLIC_MODULES


def test_what_dask_ships_names_only_public_modules():
    import cloudpickle
    import dask
    import dask.array as da

    def results(x):
        return [
            *(po.erf(x), po.clip(x, 2, 9), po.where(x > 3, x, 0), po.fuse(lambda x: x * x)(x)),
            x if isinstance(x, np.ndarray) else x.map_blocks(po.fuse(lambda x: +x)),
            *po.max_pool(x, (3,), stride=2, padding=1, return_indices=True),
            *(po.lp_pool(x, (2,), 3), po.global_max_pool(x), po.global_avg_pool(x)),
            *(*po.minmax(x, 2), po.argmax(x), po.mean(x, 0), po.softmax(x * 0, 1)),
            *(po.var(x, 1), po.cumsum(x, 2), po.move_mean(x, 5, center=True)),
        ]

    x = np.arange(40.0).reshape(1, 2, 20)
    data = cloudpickle.dumps(results(da.from_array(x, (1, 1, 3))))
    assert modules_named(data) == {"pyops", "pyops.ufuncs"}
    assert set(po._FOR_PICKLES) - {"_blank_fused"} <= strings(data)
    load_in_a_fresh_process(data)
    computed = dask.compute(*pickle.loads(data), scheduler="synchronous")
    for found, expected in zip(computed, results(x), strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)
