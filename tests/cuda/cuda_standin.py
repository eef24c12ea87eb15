"""The CPU stand-in's controls, and imitations of CUDA's Python libraries that run on it.

The imitation of PyTorch is PyTorch: CPU tensors that claim to be on a GPU. Those of CuPy and JAX
have only the names that pyops, the tests and the benchmark use.
"""

import contextlib
import ctypes
import functools
import os
import sys
import time
from types import ModuleType, SimpleNamespace

import numpy as np

import pyops as po

PATH = os.environ.get("PYOPS_CUDA_STANDIN")


class Controls(ctypes.Structure):
    """Mirrors standin/runtime.cpp."""

    _fields_ = tuple(
        (name, ctypes.c_int64)
        for name in (
            *("backward", "most_blocks", "driver_version", "device_count"),
            *("failing_call", "launches", "waits", "allocations", "contexts"),
        )
    )


@functools.cache
def library():
    loaded = ctypes.CDLL(PATH)
    loaded.standin_reset.restype = ctypes.POINTER(Controls)
    loaded.standin_new_stream.restype = ctypes.c_void_p
    loaded.standin_take_idle_kernels.restype = ctypes.c_char_p
    return loaded


def reset():
    """Finishes all work, and returns the controls, at their defaults."""
    controls = library().standin_reset().contents
    pooled.clear()
    return controls


def set_narrow_limit(limit):
    library().standin_set_narrow_limit(ctypes.c_int64(limit))


def take_idle_kernels():
    return library().standin_take_idle_kernels().decode().splitlines()


# A caching allocator never returns memory to the system while queued work may use it.
pooled = []


class Stream:
    """As PyTorch's and CuPy's."""

    def __init__(self, null=False, non_blocking=True):
        self.ptr = self.cuda_stream = 0 if null else library().standin_new_stream(0)
        self._as_parameter_ = ctypes.c_void_p(self.ptr)

    def __enter__(self):
        streams.append(self)
        return self

    def __exit__(self, *details):
        streams.pop()

    def synchronize(self):
        library().standin_catch_up(self)

    def begin_capture(self):
        library().standin_begin_capture(self)

    def end_capture(self):
        assert not library().standin_end_capture(self), "a forbidden call spoiled the capture"
        return SimpleNamespace(launch=lambda: library().standin_replay(self, streams[-1]))


streams = [Stream(null=True)]


def catch_up():
    """The libraries' own operations run at once, so first the current stream must."""
    streams[-1].synchronize()


class Event:
    def __init__(self, enable_timing):
        self.time = None

    def record(self):
        catch_up()
        self.time = time.perf_counter()

    def synchronize(self):
        assert self.time is not None

    def elapsed_time(self, end):
        return 1e3 * (end.time - self.time)


@contextlib.contextmanager
def _capture(graph):
    catch_up()
    with Stream() as stream:
        stream.begin_capture()
        yield
        graph.replay = stream.end_capture().launch


@contextlib.contextmanager
def imitating_torch(monkeypatch):
    import torch

    class Tensor(torch.Tensor):
        is_cuda, is_cpu = True, False

        def get_device(self):
            return 0

        def cpu(self):
            return self.clone().as_subclass(torch.Tensor)

        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            catch_up()
            pooled.append(super().__torch_function__(function, types, args, kwargs))
            return pooled[-1]

    class Factories(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            if (kwargs or {}).get("device") != "cuda":
                return function(*args, **kwargs or {})
            pooled.append(function(*args, **{**kwargs, "device": "cpu"}).as_subclass(Tensor))
            return pooled[-1]

    properties = SimpleNamespace(name="the CPU stand-in", L2_cache_size=0, total_memory=2**30)
    for name, value in {
        "is_available": lambda: True,
        "get_device_properties": lambda device: properties,
        "current_stream": lambda device=None: streams[-1],
        "synchronize": catch_up,
        "Stream": Stream,
        "stream": lambda stream: stream,
        "Event": Event,
        "CUDAGraph": SimpleNamespace,
        "graph": _capture,
    }.items():
        monkeypatch.setattr(torch.cuda, name, value)
    with Factories():
        yield


class _Address:
    def __init__(self, ptr):
        self.ptr = ptr

    def __add__(self, offset):
        return _Address(self.ptr + offset)


class _Device(contextlib.nullcontext):
    id = 0


class CuPyArray:
    device = _Device()

    def __init__(self, shape, dtype, memptr, strides):
        self.shape, self.dtype, self.data, self.strides = shape, np.dtype(dtype), memptr, strides

    @classmethod
    def on(cls, host):
        pooled.append(host)
        return cls(host.shape, host.dtype, _Address(host.ctypes.data), host.strides)

    @property
    def host(self):
        catch_up()
        interface = {"version": 3, "shape": self.shape, "strides": self.strides}
        interface |= {"data": (self.data.ptr, False), "typestr": f"V{self.dtype.itemsize}"}
        return np.asarray(SimpleNamespace(__array_interface__=interface)).view(self.dtype)

    def __dlpack_device__(self):
        return 2, 0

    def __setitem__(self, key, other):
        self.host[key] = other.host

    def __iadd__(self, number):
        self.host[...] += number
        return self

    def __getattr__(self, name):
        if name not in ("transpose", "reshape", "max", "mean", "take"):
            raise AttributeError(name)

        def method(*args, **options):
            args = [arg.host if isinstance(arg, CuPyArray) else arg for arg in args]
            return self.on(getattr(self.host, name)(*args, **options))

        return method


def _unchecked_rows(grid, block, arguments):
    x, indices, out, *_ = arguments
    out.host[...] = x.host[indices.host]


def imitate_cupy(monkeypatch):
    cupy = ModuleType("cupy")
    vars(cupy).update(
        __version__="imitated",
        ndarray=CuPyArray,
        empty=lambda shape, dtype: CuPyArray.on(np.empty(shape, dtype)),
        zeros=lambda shape, dtype: CuPyArray.on(np.zeros(shape, dtype)),
        asarray=lambda host: CuPyArray.on(np.array(host)),
        asnumpy=lambda array: array.host.copy(),
        from_dlpack=_cupy_from_dlpack,
        RawKernel=lambda source, name: _unchecked_rows,
        cuda=SimpleNamespace(Stream=Stream, get_current_stream=lambda device=-1: streams[-1]),
    )
    monkeypatch.setitem(sys.modules, "cupy", cupy)


def _cupy_from_dlpack(x):
    if hasattr(x, "numpy") and not isinstance(x, po.cuda.DeviceArray):
        return CuPyArray.on(x.numpy())  # an imitated tensor, whose capsule would say CPU
    view = po.cuda._dlpack.borrow(x, "x", streams[-1].ptr or 1)
    pooled.append(view)
    return CuPyArray(view.shape, view.dtype, _Address(view.pointer), view.strides)


class JaxArray:
    """Like JAX's: immutable, with a namespace, and a legacy capsule whatever is asked for."""

    def __init__(self, array):
        self._array = array

    def __array__(self, dtype=None, copy=None):
        return self._array.numpy()

    def __array_namespace__(self):
        return sys.modules["jax"].numpy

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()

    def __dlpack__(self, *, stream=None, max_version=None):
        assert stream != 0
        return self._array.__dlpack__(stream=stream)


def imitate_jax(monkeypatch):
    jax = ModuleType("jax")
    vars(jax).update(
        Array=JaxArray,
        config=SimpleNamespace(update=lambda name, value: None),
        devices=lambda platform: [0],
        device_put=lambda host, device: JaxArray(po.cuda.asarray(host, device=device)),
        numpy=SimpleNamespace(from_dlpack=JaxArray),
    )
    monkeypatch.setitem(sys.modules, "jax", jax)
