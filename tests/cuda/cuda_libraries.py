"""One way to put a NumPy array on the device, and to get it back, for each kind of array.

The same code drives the real libraries and the stand-in's imitations. Where a library can hold an
array's strides, `put` keeps them.
"""

import ctypes

import numpy as np
import pytest
from numpy.lib.array_utils import byte_bounds

import pyops as po


def memory_of(array):
    """The bytes that `array` spans, as misaligned as they are, and where it starts in them."""
    if not array.size:
        return np.zeros(16, np.uint8), 0
    low, high = byte_bounds(array)
    lead = low % array.itemsize
    data = bytes(lead) + ctypes.string_at(low, high - low)
    return np.frombuffer(data, np.uint8).copy(), lead + array.ctypes.data - low


def with_plain_strides(array, negative):
    keeps = array.flags.aligned and all(
        stride % array.itemsize == 0 and (negative or stride >= 0) for stride in array.strides
    )
    return array if keeps and array.ctypes.data % array.itemsize == 0 else array.copy()


def bfloat16():
    import ml_dtypes

    return np.dtype(ml_dtypes.bfloat16)


class Own:
    result_type = po.cuda.DeviceArray

    def put(self, array):
        return po.cuda.asarray(array)

    def get(self, array):
        return array.numpy()

    def result(self, array):
        assert isinstance(array, self.result_type)
        return self.get(array)

    def run(self, function, x, *args, **options):
        """A pooling function, from NumPy to NumPy."""
        result = getattr(po, function)(self.put(x), *args, **options)
        return tuple(map(self.result, result)) if type(result) is tuple else self.result(result)


class InterfaceArray:
    """Has only `__cuda_array_interface__`, with any strides and any alignment."""

    def __init__(self, array, **changes):
        host, self.offset = memory_of(array)
        self.memory, self.model = po.cuda.asarray(host), array
        pointer = self.memory.__cuda_array_interface__["data"][0] + self.offset
        self.__cuda_array_interface__ = {
            "version": 3,
            "data": (pointer if array.size else 0, False),
            "shape": array.shape,
            "strides": None if array.flags.c_contiguous else array.strides,
            "typestr": array.dtype.str,
            "stream": None,
            **changes,
        }

    def numpy(self):
        like = self.model
        return np.ndarray(like.shape, like.dtype, self.memory.numpy(), self.offset, like.strides)


class Interface(Own):
    def put(self, array):
        spellable = array.dtype.kind in "biufc"
        return InterfaceArray(array) if spellable else super().put(array)


class Torch(Own):
    def __init__(self):
        import torch

        self.torch, self.result_type = torch, torch.Tensor

    def put(self, array):
        array = with_plain_strides(array, negative=False)
        dtype = getattr(self.torch, array.dtype.name)
        flat = self.torch.tensor(memory_of(array)[0], device="cuda").view(dtype)
        return flat.as_strided(array.shape, [stride // array.itemsize for stride in array.strides])

    def get(self, array):
        assert array.is_cuda
        if array.dtype == self.torch.bfloat16:
            return array.cpu().view(self.torch.int16).numpy().view(bfloat16())
        return array.cpu().numpy()

    def zeros(self, count):
        return self.torch.zeros(count, device="cuda")

    def side_stream(self):
        self.torch.cuda.synchronize()
        return self.torch.cuda.stream(self.torch.cuda.Stream())

    def capture(self, work):
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph):
            result = work()
        return result, graph.replay


class CuPy(Own):
    def __init__(self):
        import cupy

        self.cupy, self.result_type = cupy, cupy.ndarray

    def put(self, array):
        array = with_plain_strides(array, negative=True)
        host, offset = memory_of(array)
        memory = self.cupy.asarray(host).data + offset
        return self.cupy.ndarray(array.shape, array.dtype, memptr=memory, strides=array.strides)

    def get(self, array):
        return self.cupy.asnumpy(array)

    def zeros(self, count):
        return self.cupy.zeros(count, np.float32)

    def side_stream(self):
        self.cupy.cuda.get_current_stream().synchronize()
        return self.cupy.cuda.Stream(non_blocking=True)

    def capture(self, work):
        with self.side_stream() as stream:
            stream.begin_capture()
            try:
                result = work()
            finally:
                graph = stream.end_capture()
        return result, lambda keep=stream: graph.launch()


class Jax(Own):
    def __init__(self):
        import jax

        jax.config.update("jax_enable_x64", True)
        self.jax, self.result_type = jax, jax.Array

    def put(self, array):
        return self.jax.device_put(array, self.jax.devices("gpu")[0])

    def get(self, array):
        return np.asarray(array)


LIBRARIES = {"own": Own, "interface": Interface, "torch": Torch, "cupy": CuPy, "jax": Jax}


def on(*libraries):
    """Gives the test a `cuda` for each of these libraries, in both places."""
    places = {"standin": pytest.mark.host, "gpu": pytest.mark.gpu}
    choices = [
        pytest.param((place, name), id=f"{place}-{name}", marks=mark)
        for place, mark in places.items()
        for name in libraries or LIBRARIES
    ]
    return pytest.mark.parametrize("cuda", choices, indirect=True)
