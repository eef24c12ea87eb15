"""A pickle made by any release loads in every later one.

pickles/VERSION holds dicts of objects that this release pickled. Never change those files: a
release with a new format, or with new names, adds a folder.
"""

import importlib
import operator
import pickle
from pathlib import Path

import numpy as np
import pytest

import pyops as po

pytestmark = pytest.mark.host


@pytest.fixture(params=["0.1.0"])
def stored(request):
    folder = Path(__file__).with_name("pickles") / request.param
    return lambda name: pickle.loads((folder / f"{name}.pickle").read_bytes())


def test_ufuncs_and_functions(stored):
    """With the ufuncs behind the wrappers, and the function that a DeviceArray's pickle calls."""
    objects = stored("functions")
    assert len(objects) > 130
    for name, loaded in objects.items():
        assert loaded is operator.attrgetter(name)(po), name


def test_onnx_operators(stored):
    operators = {each.__name__: each for each in po.onnx.OPS}
    assert stored("onnx") and stored("onnx").items() <= operators.items()


def test_a_fused_function_of_each_operation(stored):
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
def test_fused_functions_with_dims(stored, dims):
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
