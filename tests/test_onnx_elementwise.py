"""ONNX's elementwise and quantizing operators: what their node cases do not show."""

import re

import numpy as np
import pytest
from test_onnx_nodes import failure, node_cases

from pyops import _runtime

pytestmark = pytest.mark.host

# Types that pyops lacks. These run ONNX's own code.
LEFT_TO_ONNX = re.compile(
    r"test_div_u?int\d|test_pow_types_int|_string|e4m3|e5m2|e8m0|float[46]e|int[24](_|$)"
)


def run(operator, *inputs, opset=None, **attributes):
    from onnx import defs, helper
    from onnx.reference import ReferenceEvaluator

    from pyops.onnx import OPS

    names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
    node = helper.make_node(operator, names, ["y"], **attributes)
    feeds = {name: x for name, x in zip(names, inputs, strict=True) if name}
    *given, result = map(helper.make_empty_tensor_value_info, [*feeds, "y"])
    graph = helper.make_graph([node], operator, given, [result])
    opsets = {"": opset or defs.onnx_opset_version()}
    return ReferenceEvaluator(graph, opsets=opsets, new_ops=OPS).run(None, feeds)[0]


def test_pyops_runs_every_node_case_whose_types_it_has():
    from pyops.onnx import _elementwise, _quantize

    wrong = []
    for operator in [*_elementwise.OPS, *_quantize.OPS]:
        is_identity_of_one = operator.__name__ in ("Max", "Min", "Sum")
        for case in node_cases(operator.__name__):
            _runtime.take_backends_run()
            failure(case)
            inputs = case.data_sets[0][0]
            has_work = all(map(np.size, inputs)) and (len(inputs) > 1 or not is_identity_of_one)
            expected = has_work and not LEFT_TO_ONNX.search(case.name)
            if bool(_runtime.take_backends_run()) != expected:
                wrong.append(case.name)
    assert not wrong


def test_integer_div_still_works_in_a_model():
    assert run("Div", np.int64([7, -7]), np.int64([2, 2])).tolist() == [3, -3]


def test_bfloat16_stays_bfloat16():
    from ml_dtypes import bfloat16

    x, mask = np.array([1, -2.5], bfloat16), np.array([True, False])
    for got, expected in (
        (run("Add", x, x), [2, -5]),
        (run("Where", mask, x, -x), [1, 2.5]),
        (run("Clip", x, None, x[0] - x[0]), [0, -2.5]),
        (run("Softmax", x * bfloat16(0)), [0.5, 0.5]),
    ):
        assert (got.dtype, got.tolist()) == (bfloat16, expected)


def test_special_results_come_without_warnings():
    assert run("Log", np.float32([0])).tolist() == [-np.inf]
    assert np.isnan(run("Max", np.float32([np.nan, 1]), np.float32([1, np.nan]))).all()


def test_old_opsets():
    x = np.zeros((2, 2, 4), np.float32)
    assert (run("Softmax", x, opset=11) == 1 / 8).all()
    assert (run("Softmax", x, opset=11, axis=-3) == 1 / 16).all()
    assert (run("Softmax", x, opset=13, axis=0) == 1 / 2).all()
    assert run("Clip", np.float32([-3, 3]), opset=9, min=-1.0).tolist() == [-1, 3]


def test_the_scale_or_the_precision_chooses_the_type_of_the_division():
    from onnx import TensorProto

    x, scale, zero = np.float16([2000]), np.float16(0.3), np.int16(0)  # 6665.58..., or 6664 in half
    assert run("QuantizeLinear", x, scale, zero).tolist() == [6664]
    assert run("QuantizeLinear", x, scale, zero, precision=TensorProto.FLOAT).tolist() == [6666]
