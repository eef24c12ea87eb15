"""ONNX's elementwise operators and softmax. The evaluator finds each by the name of its class."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from onnx.reference.op_run import OpRun

import pyops as po
from pyops._arrays import Array
from pyops._quantize.operands import FLOATS, widened
from pyops.onnx._partial import PartialOp

_FIRST_OPSET = 7  # Earlier ones broadcast by rules of their own.


class _Elementwise(PartialOp):
    """`function` of the inputs and attributes, in the type of the data, or bool."""

    function: Callable[..., Any]
    takes_integers = True

    def takes(self, *inputs: Any) -> bool:
        types = [x.dtype for x in inputs if x is not None]
        return (
            self.opset >= _FIRST_OPSET
            and all(dtype.kind in "biu" or dtype.name in FLOATS for dtype in types)
            and (self.takes_integers or types[0].name in FLOATS)
        )

    def _run(self, *inputs: Any, **attributes: Any) -> tuple[Array]:
        dtype = inputs[1 if self.op_type == "Where" else 0].dtype
        with np.errstate(all="ignore"):  # In ONNX, an infinity or a NaN is just a result.
            operands = (x if x is None else widened(np.asarray(x)) for x in inputs)
            result = np.asarray(self.function(*operands, **attributes))
            return (result if result.dtype == bool else result.astype(dtype, copy=False),)


class _AlongAxis(_Elementwise):
    def _run(self, *inputs: Any, **attributes: Any) -> tuple[Array]:
        if self.opset < 13:  # The axis, 1 by default, and all those after it.
            first = attributes["axis"] if self.onnx_node.attribute else 1
            attributes["axis"] = (first, *range(inputs[0].ndim)[first:][1:])
        return super()._run(*inputs, **attributes)


def _gelu(x: Array, approximate: str = "none") -> Any:
    if approximate == "none":
        return po.gelu(x)
    if approximate != "tanh":
        raise ValueError(f"Gelu's approximate must be 'none' or 'tanh', not {approximate!r}")
    # (1 + tanh(t)) / 2 is sigmoid(2 t), which does not cancel for negative t.
    return x * po.sigmoid(math.sqrt(8 / math.pi) * x * (1 + 0.044715 * x * x))


def _swish(x: Array, alpha: float = 1) -> Any:
    return po.silu(x) if alpha == 1 else x * po.sigmoid(alpha * x)


def _of_all(function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda *inputs: functools.reduce(function, inputs)


_ALIKE = (
    "Abs Acos Acosh Add Asin Asinh Atan Atanh Ceil Clip Cos Cosh Equal Erf Exp Expm1 Floor Greater "
    "Less Log Log1p Pow Reciprocal Relu Sigmoid Sin Sinh Softmax Softplus Sqrt Tan Tanh Where"
)
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(po, name.lower()) for name in _ALIKE.split()},
    "BitwiseAnd": po.bitwise_and,
    "BitwiseOr": po.bitwise_or,
    "BitwiseXor": po.bitwise_xor,
    "Div": po.divide,
    "Gelu": _gelu,
    "GreaterOrEqual": po.greater_equal,
    "LessOrEqual": po.less_equal,
    "LogSoftmax": po.log_softmax,
    "Max": _of_all(po.maximum),
    "Min": _of_all(po.minimum),
    "Mul": po.multiply,
    "Neg": po.negative,
    "Round": po.rint,
    "Sub": po.subtract,
    "Sum": _of_all(po.add),
    "Swish": _swish,
}

OPS: list[type[OpRun]] = [
    type(
        name,
        (_AlongAxis if name.endswith("Softmax") else _Elementwise,),
        {
            "__module__": __name__,
            "function": staticmethod(function),
            "takes_integers": name not in ("Div", "Pow"),
        },
    )
    for name, function in sorted(_FUNCTIONS.items())
]
# A pickle finds a class by its name here.
globals().update({each.__name__: each for each in OPS})
