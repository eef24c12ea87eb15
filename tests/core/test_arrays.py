"""The kinds of array that pooling and gather take and return, and out=."""

import subprocess
import sys
import types

import numpy as np
import pytest
from gather_reference import unaligned

import pyops as po
from pyops._core import arguments, arrays

X = np.arange(12.0).reshape(4, 3)
ROWS = [[9, 10, 11], [0, 1, 2]]  # of X, at [3, 0]


class Foreign:
    """An array of a library that speaks DLPack and nothing else."""

    def __init__(self, array, device=1):
        self.array, self.device = array, device

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device, 0


class Standard(Foreign):
    def __array_namespace__(self):
        return types.SimpleNamespace(from_dlpack=lambda other: Standard(np.from_dlpack(other)))


@pytest.fixture
def torch():
    import torch

    return torch


LAYOUTS = {
    "plain": np.array,
    "fortran": np.asfortranarray,
    "reversed": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "sliced": lambda a: np.repeat(a, 2, axis=1)[:, ::2],
    "unaligned": unaligned,
    "byte-swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "subclass": lambda a: a.copy().view(np.recarray),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_as_input_and_as_out(layout):
    result = po.gather(LAYOUTS[layout](X), [3, 0])
    assert type(result) is np.ndarray
    assert result.tolist() == ROWS
    out = LAYOUTS[layout](np.zeros((2, 3)))
    assert po.gather(X, [3, 0], out=out) is out
    assert out.tolist() == ROWS


def test_memory_mapped_files(tmp_path):
    np.save(tmp_path / "x.npy", X)
    x = np.load(tmp_path / "x.npy", mmap_mode="r")
    out = np.memmap(tmp_path / "out", X.dtype, "w+", shape=(2, 3))
    assert np.shares_memory(arrays.view(x, "x"), x)
    assert po.gather(x, [3, 0], out=out).tolist() == ROWS


def test_masked_arrays_are_refused():
    masked = np.ma.array([0, 1], mask=[False, True])
    for name, given in [
        ("x", {"x": masked, "indices": [0]}),
        ("x", {"x": [masked, masked], "indices": [0]}),
        ("x", {"x": [([0, 1], masked)], "indices": [0]}),
        ("indices", {"x": X, "indices": masked}),
        ("indices", {"x": X, "indices": [[masked]]}),
        ("indices", {"x": X, "indices": [0, np.ma.array(1, mask=True)]}),
        ("indices", {"x": X, "indices": [masked]}),
        ("out", {"x": [5], "indices": [0, 0], "out": masked}),
    ]:
        with pytest.raises(TypeError, match=rf"{name} is a masked array.*filled"):
            po.gather(**given)


@pytest.mark.parametrize(
    ("out", "error", "message"),
    [
        (ROWS, TypeError, "out must be an array"),
        (np.zeros((3, 2)), ValueError, r"out has the shape \(3, 2\), but the result has \(2, 3\)"),
        (
            np.zeros((2, 3), "f4"),
            TypeError,
            "out has the dtype float32, but the result has float64",
        ),
        (np.zeros((2, 3), "i8"), TypeError, "out has the dtype int64"),
        (np.frombuffer(bytes(48)).reshape(2, 3), ValueError, "out is read-only"),
        (np.ndarray((2, 3), float, bytearray(32), 0, (8, 8)), ValueError, "out has elements that"),
        (X[1:3], ValueError, "out overlaps x"),
        (Foreign(np.zeros((2, 3)), device=2), ValueError, "out is on a GPU"),
    ],
)
def test_a_wrong_out(out, error, message):
    with pytest.raises(error, match=message):
        po.gather(X, [3, 0], out=out)


def test_out_may_not_overlap_the_indices():
    indices = np.array([1, 0])
    with pytest.raises(ValueError, match="out overlaps indices"):
        po.gather([5, 6], indices, out=indices)


def test_out_may_interleave_with_an_input():
    both = np.arange(6)
    po.gather(both[::2], [2, 1, 0], out=both[1::2])
    assert both.tolist() == [0, 4, 2, 2, 4, 0]


def test_a_result_larger_than_memory_is_refused(monkeypatch):
    monkeypatch.setattr(arrays, "_MEMORY_BYTES", 47)
    with pytest.raises(MemoryError, match="48 bytes"):
        po.gather(X, [3, 0])


def test_a_range_is_held_to_the_limits_and_read_exactly():
    with pytest.raises(ValueError, match=r"indices, of shape .* the limit is"):
        po.gather(X, range(10**30))
    with pytest.raises(MemoryError, match=r"x, of shape .* this machine has"):
        po.gather(range(2**38), [0])
    for items in range(5, -4, -3), range(1 - 2**62, 2**62, 2**61 + 1), range(2**63, 2**63 + 2):
        assert po.gather(items, range(len(items))).tolist() == list(items)


def test_a_dlpack_producer_gets_its_own_kind_back():
    assert np.shares_memory(arrays.view(Standard(X), "x"), X)
    result = po.gather(Standard(X), Standard(np.array([3, 0])))
    assert type(result) is Standard
    assert result.array.tolist() == ROWS


def test_a_dlpack_producer_with_no_way_back_gets_numpy():
    assert po.gather(Foreign(X), [3, 0]).tolist() == ROWS


def test_nothing_is_fetched_from_another_device():
    with pytest.raises(ValueError, match="indices is on a GPU"):
        po.gather(X, Foreign(np.array([0]), device=2))
    with pytest.raises(TypeError, match="x is on DLPack device type 8"):
        po.gather(Foreign(X, device=8), [0])


def test_a_fill_value_may_be_another_librarys_scalar():
    scalar = types.SimpleNamespace(ndim=0, item=lambda: 2.5)  # as JAX's and CuPy's are
    assert po.gather([1.0], [1], mode="fill", fill_value=scalar).tolist() == [2.5]


def test_flags_are_not_guessed_from_truthiness():
    assert [arguments.flag(v, "f") for v in (True, 0, np.True_, np.int8(1))] == [1, 0, 1, 1]
    for value in ("false", None, 2, 1.0):
        with pytest.raises(TypeError, match="f must be True or False"):
            arguments.flag(value, "f")


@pytest.mark.host
def test_pytorch_and_onnx_are_not_imported():
    script = (
        "import sys, pyops; pyops.gather([1], [0]); assert not {'torch', 'onnx'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.host
@pytest.mark.parametrize(
    "name", ["float32", "float16", "bfloat16", "float8_e4m3fn", "complex64", "int8", "bool"]
)
def test_tensors_go_in_and_out_without_a_copy(torch, name):
    x = (torch.arange(48).reshape(2, 3, 4, 2) % 7).to(getattr(torch, name))
    x = x.contiguous(memory_format=torch.channels_last)
    view = arrays.view(x, "x")
    back = arrays.like(x, view)
    assert view.ctypes.data == x.data_ptr() == back.data_ptr()
    assert (back.dtype, back.stride()) == (x.dtype, x.stride())

    result = po.gather(x, torch.tensor([2, 3]), axis=1, mode="fill", fill_value=1)
    assert result.dtype == x.dtype
    assert result[:, 0].tolist() == x[:, 2].tolist()
    assert result[:, 1].flatten().tolist() == [1] * 16
    for out in (torch.empty_like(result), torch.empty(2, 4, 2, 2, dtype=x.dtype).transpose(1, 2)):
        assert po.gather(x, [2, 3], axis=1, mode="fill", fill_value=1, out=out) is out
        assert out.tolist() == result.tolist()


@pytest.mark.host
def test_bfloat16_fill_values_round_once(torch):
    import ml_dtypes

    largest = (2 - 2**-7) * 2.0**127
    for x in (torch.zeros(1, dtype=torch.bfloat16), np.zeros(1, ml_dtypes.bfloat16)):
        for value, expected in [
            (1 + 2**-8, 1),  # a tie goes to even
            (1 + 2**-8 + 2**-40, 1 + 2**-7),  # float32 would make this a tie
            (3 * 2.0**-134, 2.0**-132),
            (-largest, -largest),
            (np.inf, np.inf),
        ]:
            assert float(po.gather(x, 1, mode="fill", fill_value=value)) == expected
        with pytest.raises(ValueError, match=r"fill_value .* does not fit bfloat16"):
            po.gather(x, 1, mode="fill", fill_value=3.4e38)


@pytest.mark.host
def test_a_lazy_sign_or_conjugate_is_honoured(torch):
    z = torch.tensor([1 + 2j, 3 + 4j]).conj()
    assert po.gather(z, [1]).tolist() == [3 - 4j]
    assert po.gather(z.imag, [1]).tolist() == [-4]
    with pytest.raises(ValueError, match="out is a conjugated"):
        po.gather(z.clone(), [1, 0], out=z)


@pytest.mark.host
@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_gradients_are_never_dropped_silently(torch):
    weight = torch.nn.Parameter(torch.from_numpy(X))
    with pytest.raises(TypeError, match=r"x needs gradients.*x\.detach\(\)"):
        po.gather(weight, [3, 0])
    with pytest.raises(TypeError, match="x cannot be read as an array"):
        po.gather([weight], [0])
    forward = torch.autograd.forward_ad
    with forward.dual_level(), pytest.raises(TypeError, match="x carries forward-mode gradients"):
        po.gather(forward.make_dual(torch.ones(1), torch.ones(1)), [0])
    with torch.no_grad():
        assert po.gather(weight, [3, 0]).tolist() == ROWS

    saved = torch.ones(4, 3, dtype=weight.dtype)
    loss = (weight * saved).sum()
    po.gather(X, [0, 1, 2, 3], out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.host
def test_a_tensor_can_still_be_resized_afterwards(torch):
    x, indices, out = torch.zeros(2), torch.tensor([1]), torch.zeros(1)
    po.gather(x, indices, out=out)
    assert [len(tensor.resize_(1000)) for tensor in (x, indices, out)] == [1000] * 3


@pytest.mark.host
def test_a_fill_value_does_not_saturate_in_pytorchs_small_floats(torch):
    with pytest.raises(ValueError, match="does not fit float8_e4m3fn"):
        po.gather(torch.zeros(1, dtype=torch.float8_e4m3fn), 1, mode="fill", fill_value=1e5)


@pytest.mark.host
@pytest.mark.filterwarnings("ignore:.*torch.jit.trace")
def test_a_trace_never_records_a_result_as_a_constant(torch):
    with pytest.raises(TypeError, match=r"x is under torch\.jit\.trace"):
        torch.jit.trace(lambda x: po.max_pool(x, 2), torch.ones(4))
    with pytest.raises(TypeError, match=r"indices is under torch\.jit\.trace"):
        torch.jit.trace(lambda i: torch.tensor(po.gather(X, i)), torch.tensor([0]))


@pytest.mark.host
def test_inference_tensors(torch):
    with torch.inference_mode():
        out = torch.empty(2, 3, dtype=torch.float64)
        assert po.gather(torch.tensor(X), [3, 0], out=out).tolist() == ROWS


@pytest.mark.host
def test_tensors_that_are_not_plain_memory(torch):
    with pytest.raises(TypeError, match=r"x\.to_dense\(\)"):
        po.gather(torch.eye(2).to_sparse(), [0])
    with pytest.raises(TypeError, match="x is on the device meta"):
        po.gather(torch.empty(2, device="meta"), [0])
    freed = torch.zeros(9)[1:]
    freed.untyped_storage().resize_(0)
    with pytest.raises(TypeError, match="no memory of its own"):
        po.gather(freed, [0])
    shrunk = torch.zeros(3, 3)[1:, 1:]
    assert po.gather(shrunk, [1]).tolist() == [[0, 0]]
    shrunk.untyped_storage().resize_(35)
    with pytest.raises(TypeError, match="x reaches past the end of its storage"):
        po.gather(shrunk, [1])
    with pytest.raises(TypeError, match="no memory of its own"):
        torch.vmap(lambda row: po.gather(row, [0]))(torch.zeros(2, 2))
    with pytest.raises(TypeError, match="indices must be integers, not bfloat16"):
        po.gather(X, torch.zeros(1, dtype=torch.bfloat16))


@pytest.mark.parametrize(
    ("function", "call", "operand"),
    [
        ("sum", po.sum, "x"),
        ("cumsum", po.cumsum, "x"),
        ("move_max", lambda x: po.move_max(x, 2), "x"),
        ("logsumexp", lambda b: po.logsumexp(np.ones(3), b=b), "b"),
    ],
)
def test_a_function_with_no_gpu_kernel_says_so(function, call, operand):
    with pytest.raises(TypeError, match=f"{function} runs on the CPU, and {operand} is on a GPU"):
        call(Foreign(np.ones(3), device=2))
