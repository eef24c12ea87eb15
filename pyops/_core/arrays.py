"""Callers' arrays as plain NumPy views, and results as the caller's own kind of array.

PyTorch is looked up in `sys.modules` and never imported: whoever holds a tensor has done that.
"""

import functools
import math
import operator
import os
import sys
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyops._core import plain
from pyops._core.arguments import shown

Array = NDArray[Any]

MAX_RANK = plain.MAX_RANK
MAX_RESULT_BYTES = 2**42
OVERLAP_WORK = 10_000  # deciding overlap exactly is NP-hard; past this effort, assume it
_MEMORY_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")

_DLPACK_HOST_DEVICES = (1, 3, 11)  # kDLCPU, and memory pinned by CUDA or ROCm
_DLPACK_CUDA_DEVICES = (2, 13)  # kDLCUDA, kDLCUDAManaged
_OPAQUE_PREFIX = "pyops:"


def opaque_dtype(name: str, itemsize: int) -> np.dtype[Any]:
    """A dtype that carries the bits and the name of a type that NumPy lacks."""
    return np.dtype([(_OPAQUE_PREFIX + name, f"u{itemsize}")])


BFLOAT16 = opaque_dtype("bfloat16", 2)


def is_opaque(dtype: np.dtype[Any]) -> bool:
    return bool(dtype.names and dtype.names[0].startswith(_OPAQUE_PREFIX))


@functools.lru_cache(maxsize=128)
def type_name(dtype: np.dtype[Any]) -> str:
    """Such as "float32", in either byte order; "bfloat16" for PyTorch's and ml_dtypes' alike."""
    if dtype.names and is_opaque(dtype):
        return dtype.names[0].removeprefix(_OPAQUE_PREFIX)
    return str(dtype.newbyteorder("=") if dtype.names or dtype.kind in "SU" else dtype.name)


def native_order(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype if dtype.isnative else dtype.newbyteorder("=")


def dense_strides(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    strides = []
    for size in reversed(shape):
        strides.append(itemsize)
        itemsize *= max(size, 1)
    return tuple(reversed(strides))


def is_tensor(x: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(x, torch.Tensor)


def on_gpu(x: Any) -> bool:
    """Whether `x` is an array in CUDA memory. A wrapper that passes such questions on is not."""
    if x is None or isinstance(x, np.ndarray | list):
        return False
    if is_tensor(x):
        return bool(x.is_cuda)
    if hasattr(x, "__dlpack_device__"):
        return plain.is_bare(x) and x.__dlpack_device__()[0] in _DLPACK_CUDA_DEVICES
    return hasattr(x, "__cuda_array_interface__") and plain.is_bare(x)


def plain_tensor(x: Any, name: str) -> Any:
    """A PyTorch tensor, on any device, whose memory holds its values as they read."""
    torch = sys.modules["torch"]
    if type(x) is not torch.Tensor:
        plain.check(x, name)
    if torch.jit.is_tracing():
        raise TypeError(
            f"{name} is under torch.jit.trace, which would record the result as a constant: "
            "call pyops outside the trace"
        )
    if x.requires_grad:
        if torch.is_grad_enabled():
            raise TypeError(
                f"{name} needs gradients, which pyops does not compute: "
                f"pass {name}.detach(), or call under torch.no_grad()"
            )
        x = x.detach()
    if torch.autograd.forward_ad.unpack_dual(x).tangent is not None:
        raise TypeError(f"{name} carries forward-mode gradients: pass {name}.detach()")
    if x.is_nested:
        raise TypeError(f"{name} is a nested tensor: pass each of {name}.unbind()")
    if x.layout is not torch.strided:
        raise TypeError(f"{name} has the layout {x.layout}: pass {name}.to_dense()")
    if x.is_quantized:
        raise TypeError(f"{name} is quantized: pass {name}.int_repr() or {name}.dequantize()")
    if (x.is_cpu or x.is_cuda) and x.numel():
        _check_storage(x, name)
    return x.resolve_conj().resolve_neg() if x.is_conj() or x.is_neg() else x


def _check_storage(x: Any, name: str) -> None:
    """A tensor keeps its shape when its storage is freed or shrunk, as sharded training does."""
    try:
        storage = x.untyped_storage()
        held = storage.nbytes() if storage.device.type != "meta" and storage.data_ptr() else 0
    except RuntimeError:
        held = 0
    if not held:
        raise TypeError(f"{name} is a traced or wrapped tensor, with no memory of its own to read")
    strides = x.stride()
    last = x.storage_offset() + sum(map(operator.mul, x.shape, strides)) - sum(strides)
    if (last + 1) * x.element_size() > held:
        raise TypeError(f"{name} reaches past the end of its storage, which has {held} bytes")


def view(x: Any, name: str) -> Array:
    """`x` as a plain ndarray, on the same memory and with the same strides if `x` is an array.

    A PyTorch type that NumPy lacks, such as bfloat16, comes as an `opaque_dtype`.
    """
    array = x if type(x) is np.ndarray else _convert(x, name)
    if array.dtype.hasobject:
        if not array.ndim and not isinstance(x, np.ndarray):
            raise TypeError(f"{name} must be an array or a list, not {shown(x)}")
        raise TypeError(f"{name} must have a fixed-size dtype, not {array.dtype}")
    return array


def view_on_cpu(x: Any, name: str, function: str) -> Array:
    """`view`, for a function that has no GPU kernel."""
    if on_gpu(x):
        raise TypeError(f"{function} runs on the CPU, and {name} is on a GPU: copy it to the CPU")
    return view(x, name)


def _convert(x: Any, name: str) -> Array:
    if not is_tensor(x):
        x = plain.unwrap(x, name)
    if is_tensor(x) and not x.is_cuda:
        return _view_tensor(plain_tensor(x, name), name)
    if on_gpu(x):
        raise ValueError(
            f"{name} is on a GPU, but this call runs on the CPU: put its arrays on one device"
        )
    if _is_foreign(x):
        return _view_dlpack(x, name)
    if isinstance(x, range) and x:
        return _from_range(x, name)
    try:
        array = np.asarray(x)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array: {error}") from None
    except RuntimeError as error:  # a list of tensors that need gradients, say
        raise TypeError(f"{name} cannot be read as an array: {error}") from None
    return plain.exact(x, array, name)


def _from_range(x: range, name: str) -> Array:
    """NumPy would first list the range as Python ints, at five times the size."""
    count = (x[-1] - x.start) // x.step + 1
    check_room((count,), 8, name)
    if max(abs(x.start), abs(x[-1]), abs(x.step)) >= 2**62:
        items = list(x)
        return plain.exact(items, np.asarray(items), name)
    array = np.arange(count, dtype=np.int64)
    array *= x.step
    array += x.start
    return array


def _is_foreign(x: object) -> bool:
    producer = hasattr(x, "__dlpack__") and hasattr(x, "__dlpack_device__")
    return producer and not isinstance(x, np.ndarray) and plain.is_bare(x)


def _view_tensor(x: Any, name: str) -> Array:
    if not x.is_cpu:
        raise TypeError(f"{name} is on the device {x.device}: pyops runs on the CPU and on CUDA")
    dtype = tensor_dtype(x.dtype)
    if not x.numel():
        return np.empty(x.shape, dtype)
    # Tensor.numpy() lacks bfloat16, and would leave the caller's tensor unable to resize for good.
    interface = {
        "version": 3,
        "data": (x.data_ptr(), False),
        "shape": tuple(x.shape),
        "strides": tuple([stride * dtype.itemsize for stride in x.stride()]),
        "typestr": dtype.str,
    }
    array = np.asarray(SimpleNamespace(__array_interface__=interface, owner=x.untyped_storage()))
    return array.view(dtype) if dtype.names else array


@functools.cache
def tensor_dtype(dtype: Any) -> np.dtype[Any]:
    """The NumPy dtype, opaque if need be, for a PyTorch one."""
    name = str(dtype).removeprefix("torch.")
    native = isinstance(getattr(np, name, None), type)
    return np.dtype(name) if native else opaque_dtype(name, dtype.itemsize)


def _view_dlpack(x: Any, name: str) -> Array:
    device = x.__dlpack_device__()[0]
    if device not in _DLPACK_HOST_DEVICES:
        raise TypeError(
            f"{name} is on DLPack device type {int(device)}: pyops runs on the CPU and on CUDA"
        )
    try:
        return np.from_dlpack(x)
    except (BufferError, RuntimeError) as error:
        if hasattr(x, "__array__"):  # how JAX hands over bfloat16, which NumPy's DLPack lacks
            return np.asarray(x)
        raise TypeError(f"{name} cannot be read through DLPack: {error}") from None


def like(x: Any, result: Array) -> Any:
    """`result`, on the same memory and with the same strides, as the kind of array that `x` is."""
    if type(x) is np.ndarray:
        return result
    if is_tensor(x):
        torch = sys.modules["torch"]
        if is_opaque(result.dtype):
            bits = torch.from_numpy(result.view(result.dtype[0]))
            return bits.view(getattr(torch, type_name(result.dtype)))
        return torch.from_numpy(result)
    library = library_of(x) if _is_foreign(x) else None
    if library is None:
        return result
    numpy_exports = result.dtype.isbuiltin == 1 and result.dtype.kind in "biufc"
    converted = library.from_dlpack(result) if numpy_exports else library.asarray(result)
    dtype = getattr(converted, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.itemsize < result.itemsize:
        _check_narrowing(result, np.asarray(converted))
    return converted


def _check_narrowing(result: Array, narrowed: Array) -> None:
    """JAX keeps 32 bits by default. A float may be rounded, but no value may wrap or overflow."""
    floats = result.dtype.kind in "fc"
    lost = np.isfinite(result) != np.isfinite(narrowed) if floats else result != narrowed
    if lost.any():
        raise OverflowError(
            f"the result holds {result[lost][0]}, and the input's library narrows {result.dtype} "
            f"to {narrowed.dtype}: pass a NumPy array, or in JAX set jax_enable_x64"
        )


def library_of(x: Any) -> Any:
    """The module whose `from_dlpack` makes arrays of the kind of `x`, or None."""
    if hasattr(x, "__array_namespace__"):
        library = x.__array_namespace__()
    else:
        library = sys.modules.get(type(x).__module__.partition(".")[0])
    return library if hasattr(library, "from_dlpack") else None


def check_size(shape: tuple[int, ...], itemsize: int, name: str = "the result") -> int:
    """The bytes in a result of this shape, on any device; refuses one past the limits."""
    if len(shape) > MAX_RANK:
        raise ValueError(f"{name} would have {len(shape)} axes; the limit is {MAX_RANK}")
    size = math.prod(shape) * max(itemsize, 1)
    if size > MAX_RESULT_BYTES:
        raise ValueError(
            f"{name}, of shape {shape}, would take {size} bytes; "
            f"the limit is {MAX_RESULT_BYTES} (4 TiB)"
        )
    return size


def empty(shape: tuple[int, ...], dtype: np.dtype[Any], name: str = "the result") -> Array:
    """A new C-ordered array. One that cannot fit is refused now, not when its pages fill."""
    check_room(shape, dtype.itemsize, name)
    return np.empty(shape, dtype)


def check_room(shape: tuple[int, ...], itemsize: int, name: str = "the result") -> None:
    """Refuses an array that cannot fit in the memory of this machine."""
    size = check_size(shape, itemsize, name)
    if size > _MEMORY_BYTES:
        raise MemoryError(
            f"{name}, of shape {shape}, would take {size} bytes, "
            f"and this machine has {_MEMORY_BYTES}"
        )


def memory_order(strides: tuple[int, ...]) -> list[int]:
    """The axes, outermost first. A broadcast one is outermost, since it cannot fill a vector."""
    return sorted(range(len(strides)), key=lambda axis: -abs(strides[axis]) or -math.inf)


def out_view(out: Any, shape: tuple[int, ...], dtype: np.dtype[Any], **inputs: Array) -> Array:
    """`out` as a plain view, once it is known to fit the result and to overlap no input.

    The view may be strided, unaligned or byte-swapped. `store` fills any of those.
    """
    check_out_kind(out)
    array = view(out, "out")
    check_out(array.shape, type_name(array.dtype), shape, type_name(dtype))
    claim_view(out, array, [name for name, other in inputs.items() if overlap(array, other)])
    return array


def claim_view(out: Any, array: Array, overlapped: list[str]) -> None:
    """`claim_out`, for one on the CPU, of which `array` is the view."""
    flags = array.flags
    shared = not flags.c_contiguous and overlaps_itself(array.shape, array.strides, array.itemsize)
    claim_out(out, not flags.writeable, shared, overlapped)


def check_out_kind(out: Any) -> None:
    """Refuses an `out`, on any device, that has no plain memory to write."""
    if is_tensor(out):
        if out.is_conj() or out.is_neg():
            raise ValueError("out is a conjugated or negated view: pass a plain tensor")
    elif not (isinstance(out, np.ndarray) or _is_foreign(out) or on_gpu(out)):
        raise TypeError(f"out must be an array, not {shown(out)}")


def check_out(
    shape: tuple[int, ...], name: str, result_shape: tuple[int, ...], result_name: str
) -> None:
    """Refuses an `out`, on any device, whose shape or `type_name` is not the result's."""
    if shape != result_shape:
        raise ValueError(f"out has the shape {shape}, but the result has {result_shape}")
    if name != result_name:
        raise TypeError(f"out has the dtype {name}, but the result has {result_name}")


def claim_out(out: Any, read_only: bool, shared: bool, overlapped: list[str]) -> None:
    """Refuses an `out`, on any device, that must not be written; or notes that it will be."""
    if read_only:
        raise ValueError("out is read-only")
    if shared:
        raise ValueError("out has elements that share memory, as a broadcast array does")
    if overlapped:
        raise ValueError(f"out overlaps {overlapped[0]}")
    if is_tensor(out):  # so that autograd notices if it had saved the old values
        sys.modules["torch"].autograd.graph.increment_version(out)


def overlaps_itself(shape: tuple[int, ...], strides: tuple[int, ...], itemsize: int) -> bool:
    """False if the axes nest, as they do after any slicing and transposing. Strides in bytes."""
    if 0 in shape:
        return False
    extent = itemsize
    for stride, size in sorted((abs(s), n) for s, n in zip(strides, shape, strict=True) if n > 1):
        if stride < extent:
            return True
        extent += stride * (size - 1)
    return False


def overlap(a: Array, b: Array) -> bool:
    try:
        return np.shares_memory(a, b, max_work=OVERLAP_WORK)  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True


def store(target: Array, result: Array) -> None:
    """Copies `result` into a view from `out_view` that a kernel could not write directly."""
    if is_opaque(target.dtype) or is_opaque(result.dtype):
        bits = f"u{target.itemsize}"
        target, result = target.view(bits), result.view(bits)
    np.copyto(target, result)
