"""ONNX's elementwise operators and softmax. The evaluator finds each by the name of its class."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from onnx.reference.op_run import OpRun, RefAttrName

from pyops._core.arrays import Array
from pyops._core.bfloat16 import widened
from pyops._core.dtypes import FLOATS
from pyops._elementwise.ufuncs import UFUNCS
from pyops._elementwise.wrappers import clip, where
from pyops._quantize import relu
from pyops._reduce import log_softmax, softmax
from pyops.onnx._partial import PartialOp

_GREATEST_BFLOAT16 = float.fromhex("0x1.fep127")


class _Elementwise(PartialOp):
    """`function` of the inputs and attributes, in the type of the data, or bool."""

    function: Callable[..., Any]
    takes_integers = True

    def takes(self, *inputs: Any) -> bool:
        types = [x.dtype for x in inputs if x is not None]
        known = all(dtype.kind in "biu" or dtype.name in FLOATS for dtype in types)
        return known and (self.takes_integers or types[0].name in FLOATS)

    def run(self, *inputs: Any, **options: Any) -> Any:
        # Before opset 7, `axis` says where the second input's axes start among the first's.
        if self._attribute("broadcast", options):
            axis, (a, b) = self._attribute("axis", options), inputs
            if axis is not None and b.size != 1:
                inputs = a, b.reshape(b.shape + (1,) * (len(a.shape[axis:]) - b.ndim))
        return super().run(*inputs, **options)

    def _attribute(self, name: str, options: dict[str, Any]) -> Any:
        value = getattr(self, name, None)
        return options["linked_attributes"][value.name] if isinstance(value, RefAttrName) else value

    def _run(self, *inputs: Any, **attributes: Any) -> tuple[Array]:
        attributes.pop("consumed_inputs", None)  # Opset 1's hint on reusing memory.
        if attributes.pop("broadcast", None) is not None:
            del attributes["axis"]
        dtype = inputs[1 if self.op_type == "Where" else 0].dtype
        with np.errstate(all="ignore"):  # In ONNX, an infinity or a NaN is just a result.
            operands = (x if x is None else widened(np.asarray(x)) for x in inputs)
            result = np.asarray(self.function(*operands, **attributes))
            return (result if result.dtype == bool else result.astype(dtype, copy=False),)


class _AlongAxis(_Elementwise):
    def _run(self, *inputs: Any, **attributes: Any) -> tuple[Array]:
        if self.opset < 13:  # The axis and all those after it.
            first = attributes["axis"]
            attributes["axis"] = (first, *range(inputs[0].ndim)[first:][1:])
        return super()._run(*inputs, **attributes)


class _Clip(_Elementwise):
    def _run(self, *inputs: Any, **attributes: Any) -> tuple[Array]:
        x, (low, high) = inputs[0], (*inputs, None, None)[1:3]
        if self.opset < 11:
            return super()._run(x, **attributes)
        if x.dtype.name in FLOATS:  # A bound that is left out is the type's last finite value.
            end = _GREATEST_BFLOAT16 if x.dtype.name == "bfloat16" else np.finfo(x.dtype).max
            low = np.array(-end, x.dtype) if low is None else low
            high = np.array(end, x.dtype) if high is None else high
        return super()._run(x, low, high)


def _gelu(x: Array, approximate: str = "none") -> Any:
    if approximate == "none":
        return UFUNCS["gelu"](x)
    if approximate != "tanh":
        raise ValueError(f"Gelu's approximate must be 'none' or 'tanh', not {approximate!r}")
    # (1 + tanh(t)) / 2 is sigmoid(2 t), which does not cancel for negative t.
    return x * UFUNCS["sigmoid"](math.sqrt(8 / math.pi) * x * (1 + 0.044715 * x * x))


def _swish(x: Array, alpha: float = 1) -> Any:
    return UFUNCS["silu"](x) if alpha == 1 else x * UFUNCS["sigmoid"](alpha * x)


def _of_all(function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda *inputs: functools.reduce(function, inputs)


_ALIKE = (
    "Abs Acos Acosh Add Asin Asinh Atan Atanh Ceil Cos Cosh Equal Erf Exp Expm1 Floor Greater "
    "Less Log Log1p Pow Reciprocal Sigmoid Sin Sinh Softplus Sqrt Tan Tanh"
)
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: UFUNCS[name.lower()] for name in _ALIKE.split()},
    "BitwiseAnd": UFUNCS["bitwise_and"],
    "BitwiseOr": UFUNCS["bitwise_or"],
    "BitwiseXor": UFUNCS["bitwise_xor"],
    "Clip": clip,
    "Div": UFUNCS["divide"],
    "Gelu": _gelu,
    "GreaterOrEqual": UFUNCS["greater_equal"],
    "LessOrEqual": UFUNCS["less_equal"],
    "LogSoftmax": log_softmax,
    "Max": _of_all(UFUNCS["maximum"]),
    "Min": _of_all(UFUNCS["minimum"]),
    "Mul": UFUNCS["multiply"],
    "Neg": UFUNCS["negative"],
    "Relu": relu,
    "Round": UFUNCS["rint"],
    "Softmax": softmax,
    "Sub": UFUNCS["subtract"],
    "Sum": _of_all(UFUNCS["add"]),
    "Swish": _swish,
    "Where": where,
}

_BASES = {"Clip": _Clip, "LogSoftmax": _AlongAxis, "Softmax": _AlongAxis}

OPS: list[type[OpRun]] = [
    type(
        name,
        (_BASES.get(name, _Elementwise),),
        {"function": staticmethod(function), "takes_integers": name not in ("Div", "Pow")},
    )
    for name, function in sorted(_FUNCTIONS.items())
]
