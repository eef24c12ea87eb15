"""Pooling and gather on a GPU, against PyTorch, CuPy and a device-to-device copy.

Run it with `make gpu-bench`. Each result is checked against PyTorch's before it is timed.
"""

import sys

# Run as a script, this file would hide NVIDIA's package `cuda`, which PyTorch and CuPy import.
if sys.path[0] == __file__.rpartition("/")[0]:
    del sys.path[0]

import argparse
import math
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import cupy
import numpy as np
import torch
from torch.nn import functional

import pyops as po

Work = Callable[[], Any]

CALLS_A_ROUND = 10
SLOW_SECONDS = 0.01  # a slower contender gets one call a round
L2_MULTIPLE = 8
LEAST_MEGABYTES = 512  # so that a kernel outlasts the Python that queues the next

# kind, kernel (0 for global), stride, padding, channels, side. As in VGG, ResNet, YOLO and such.
LAYERS = [
    ("max", 2, 2, 0, 64, 224),
    ("max", 2, 2, 0, 256, 56),
    ("max", 2, 2, 0, 512, 28),
    ("avg", 2, 2, 0, 128, 56),
    ("max", 3, 2, 1, 64, 112),
    ("max", 3, 2, 0, 192, 71),
    ("avg", 3, 1, 1, 256, 35),
    ("max", 5, 1, 2, 512, 20),
    ("max", 13, 1, 6, 512, 20),
    ("avg", 0, 0, 0, 2048, 7),
    ("avg", 0, 0, 0, 96, 56),
]
# The dtype and the length of a row. Rows of a few bytes are bound by latency, not bandwidth.
TABLES = [("float32", 1024), ("float16", 768), ("float32", 64), ("float32", 3), ("float32", 1)]

# What a row gather costs with no bounds check: the same words, four to a thread.
UNCHECKED = """
extern "C" __global__ void rows(const uint4* __restrict__ x, const long long* __restrict__ indices,
                                uint4* __restrict__ out, unsigned count) {
  const unsigned start = blockIdx.x * 1024 + threadIdx.x;
  uint4 words[4];
  #pragma unroll
  for (int u = 0; u < 4; ++u) {
    const unsigned i = min(start + u * 256, count - 1);
    words[u] = x[indices[i / WORDS] * WORDS + i % WORDS];
  }
  #pragma unroll
  for (int u = 0; u < 4; ++u) {
    if (start + u * 256 < count) out[start + u * 256] = words[u];
  }
}
"""


@dataclass
class Case:
    name: str
    traffic: int  # the bytes that must be read and written
    contenders: dict[str, Work]  # "pyops" and "torch" among them
    groups: set[str]
    seconds: dict[str, float] = field(default_factory=dict)


def best_times(contenders: dict[str, Work], rounds: int) -> dict[str, float]:
    """Seconds a call, by the GPU's clock. The contenders take turns, after a first call each."""
    best = dict.fromkeys(contenders, math.inf)
    for _ in range(1 + rounds):
        for name, work in contenders.items():
            calls = CALLS_A_ROUND if best[name] < SLOW_SECONDS else 1
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            if calls > 1:
                work()  # so that the GPU is busy while the first timed call is queued
            start.record()
            for _ in range(calls):
                work()
            end.record()
            end.synchronize()
            best[name] = min(best[name], start.elapsed_time(end) / 1e3 / calls)
    return best


def pooling(layer: tuple[Any, ...], dtype: Any, last: bool, size: int) -> Case:
    kind, kernel, stride, padding, channels, side = layer
    batch = round(size / (channels * side * side * dtype.itemsize))
    if batch == 0:  # a trial run
        batch, channels = 1, 8
        side = min(side, 14 + side % 2)
    shape = (batch, side, side, channels) if last else (batch, channels, side, side)
    memory = torch.randn(shape, dtype=dtype, device="cuda")
    x = memory.permute(0, 3, 1, 2) if last else memory

    contenders: dict[str, Work] = {}
    if kernel:
        window = {"stride": stride, "padding": padding}
        counted = {"count_include_pad": False} if kind == "avg" else {}
        for name, function in [
            ("pyops", getattr(po, f"{kind}_pool")),
            ("torch", getattr(functional, f"{kind}_pool2d")),
        ]:
            contenders[name] = partial(function, x, (kernel, kernel), **window, **counted)
        label = f"{kind} {kernel}x{kernel}/{stride}"
    else:
        contenders["pyops"] = partial(po.global_avg_pool, x)
        contenders["torch"] = partial(functional.adaptive_avg_pool2d, x, 1)
        label = "global avg"
    apart = kernel == stride
    if apart:  # CuPy has no pooling, but can reduce a reshaped array
        split = (side // (kernel or side), kernel or side) * 2
        blocks = cupy.from_dlpack(memory).reshape(
            (batch, *split, channels) if last else (batch, channels, *split)
        )
        reduce = blocks.max if kind == "max" else blocks.mean
        contenders["cupy"] = partial(reduce, axis=(2, 4) if last else (3, 5))

    name = f"{label} {channels}x{side}x{side} {'NHWC' if last else 'NCHW'} f{8 * dtype.itemsize}"
    traffic = x.nbytes + contenders["pyops"]().nbytes
    return Case(name, traffic, contenders, {"pooling", "apart"} if apart else {"pooling"})


def row_gather(dtype: Any, length: int, size: int) -> Case:
    row_bytes = length * dtype.itemsize
    rows = max(size // row_bytes, 2)
    x = torch.randn((rows, length), dtype=dtype, device="cuda")
    indices = torch.randperm(rows, device="cuda")  # no row comes twice, so none from the cache
    table, places = cupy.from_dlpack(x), cupy.from_dlpack(indices)
    contenders: dict[str, Work] = {
        "pyops": partial(po.gather, x, indices, mode="fill"),
        "torch": partial(torch.index_select, x, 0, indices),
        "cupy": partial(table.take, places, axis=0),
        "raise": partial(po.gather, x, indices),
    }
    wide = row_bytes % 16 == 0
    if wide:
        out, words = torch.empty_like(x), x.nbytes // 16
        kernel = cupy.RawKernel(f"#define WORDS {row_bytes // 16}u{UNCHECKED}", "rows")
        arguments = table, places, cupy.from_dlpack(out), np.uint32(words)
        contenders["unchecked"] = partial(kernel, (-(-words // 1024),), (256,), arguments)
        contenders["unchecked"]()
        torch.testing.assert_close(out, contenders["torch"](), rtol=0, atol=0)
    name = f"gather rows of {length} f{8 * dtype.itemsize}"
    return Case(name, 2 * x.nbytes + indices.nbytes, contenders, {"rows"} if wide else set())


def cases(size: int) -> Iterator[Case]:
    for layer in LAYERS:
        for dtype in (torch.float32, torch.float16):
            for last in (False, True):
                yield pooling(layer, dtype, last, size)
    for name, length in TABLES:
        yield row_gather(getattr(torch, name), length, size)


def copy_bandwidth(size: int, rounds: int) -> float:
    """Bytes read and written a second."""
    source = torch.zeros(size, dtype=torch.uint8, device="cuda")
    copy = partial(torch.empty_like(source).copy_, source)
    return 2 * size / best_times({"copy": copy}, rounds)["copy"]


def report_goals(done: list[Case], bandwidth: float) -> None:
    def goal(met: bool, text: str) -> None:
        print(f"{'met   ' if met else 'MISSED'}  {text}")

    speedup = statistics.geometric_mean(
        case.seconds["torch"] / case.seconds["pyops"] for case in done if "pooling" in case.groups
    )
    goal(speedup >= 1.2, f"pooling is {speedup:.2f}x PyTorch, by geometric mean (goal 1.2x)")
    for group, title in [("apart", "non-overlapping pooling"), ("rows", "row gather")]:
        share, name = min(
            (case.traffic / case.seconds["pyops"] / bandwidth, case.name)
            for case in done
            if group in case.groups
        )
        goal(share >= 0.7, f"{title} reaches {share:.0%} of a copy at worst, in {name} (goal 70%)")
    cost = max(c.seconds["pyops"] / c.seconds["unchecked"] - 1 for c in done if "rows" in c.groups)
    goal(cost <= 0.1, f"the bounds check adds {cost:.1%} to the kernel at worst (goal 10%)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, help="of each input; by default 8 L2 caches")
    parser.add_argument("--rounds", type=int, default=4, help="of ten calls, keeping the best")
    options = parser.parse_args()
    if not (po.cuda.is_available() and torch.cuda.is_available()):
        sys.exit("pyops and PyTorch must both see a GPU: see `python -m pyops info`")

    gpu = torch.cuda.get_device_properties(0)
    size = max(L2_MULTIPLE * gpu.L2_cache_size, LEAST_MEGABYTES << 20)
    size = int(options.megabytes * 2**20) if options.megabytes else size
    bandwidth = copy_bandwidth(size, options.rounds)
    print(f"{gpu.name}, L2 {gpu.L2_cache_size >> 20} MiB, inputs of {size >> 20} MiB")
    print(f"pyops {po.__version__}, PyTorch {torch.__version__}, CuPy {cupy.__version__}")
    print(f"A copy reads and writes {bandwidth / 1e9:.0f} GB/s. Times are in microseconds.\n")

    columns = "pyops", "torch", "cupy", "raise", "unchecked"
    print(f"{'':36}", *(f"{column:>9}" for column in (*columns, "vs torch", "of copy")))
    done = []
    for case in cases(size):
        ours, theirs = case.contenders["pyops"](), case.contenders["torch"]()
        torch.testing.assert_close(ours, theirs, msg=partial("{}: {}".format, case.name))
        del ours, theirs
        seconds = case.seconds = best_times(case.contenders, options.rounds)
        case.contenders.clear()  # and with them the arrays
        done.append(case)
        times = [f"{1e6 * seconds[name]:9.0f}" if name in seconds else " " * 9 for name in columns]
        share = case.traffic / seconds["pyops"] / bandwidth
        speedup = seconds["torch"] / seconds["pyops"]
        print(f"{case.name:36}", *times, f"{speedup:8.2f}x", f"{share:9.0%}", flush=True)
    print()
    report_goals(done, bandwidth)


if __name__ == "__main__":
    main()
