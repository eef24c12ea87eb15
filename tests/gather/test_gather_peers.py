"""NumPy, PyTorch and ONNX Runtime as second opinions, where they can express the case."""

import gather_reference
import numpy as np
import pytest

import pyops as po

pytestmark = pytest.mark.host


def answered(operations, modes, count=1500):
    """Cases with no bad index and no empty array, where peers have rules of their own."""
    types = ("float32", "int64", "uint8")
    found = 0
    for case in gather_reference.cases(6, count, types, strided=False):
        if case.operation in operations and case.mode in modes and case.x.size * case.indices.size:
            indices = case.indices.astype(np.int64).clip(-1000, 1000)
            try:
                result = getattr(po, case.operation)(case.x, indices, case.axis, mode=case.mode)
            except IndexError:
                continue
            found += 1
            yield case, np.asarray(indices), result
    assert found > 100


def assert_same(case, got, expected):
    assert (got.shape, got.tobytes()) == (expected.shape, expected.tobytes()), case


def test_numpy_take():
    for case, indices, got in answered({"gather"}, {"raise", "clip", "wrap"}):
        assert_same(case, got, np.take(case.x, indices, case.axis, mode=case.mode))


def test_pytorch():
    import torch

    for case, indices, got in answered({"gather", "gather_elements"}, {"raise"}):
        x = torch.from_numpy(case.x)
        forward = torch.as_tensor(indices % x.shape[case.axis])
        if case.operation == "gather":
            expected = torch.index_select(x, case.axis, forward.ravel()).reshape(got.shape)
        else:
            expected = torch.gather(x, case.axis, forward)
        assert_same(case, got, expected.numpy())


def test_onnx_runtime():
    import onnxruntime
    from onnx import helper

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    operators = {"gather": "Gather", "gather_elements": "GatherElements", "gather_nd": "GatherND"}
    for case, indices, got in answered(operators, {"raise"}, count=800):
        attribute = {"batch_dims" if case.operation == "gather_nd" else "axis": case.axis}
        node = helper.make_node(operators[case.operation], ["x", "i"], ["y"], **attribute)
        x, i, y = (
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), None)
            for name, a in zip("xiy", (case.x, indices, got), strict=True)
        )
        graph = helper.make_graph([node], "gather", [x, i], [y])
        model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 13)])
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        assert_same(case, got, session.run(None, {"x": case.x, "i": indices})[0])
