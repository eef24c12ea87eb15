"""Reductions and quantizing against NumPy, SciPy and PyTorch: `python -m benchmarks.reductions`.

One thread, and a new result from every call. Words on the command line choose the cases whose names
hold any of them.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.special
import torch

import pyops as po
from pyops._cli.bench import environment, kernels
from pyops._cli.bench.table import microseconds, print_header, print_row, summary
from pyops._cli.bench.timing import Contenders, best_of_passes

Case = tuple[str, Contenders]  # the name, and pyops with its peers

MILLION, SQUARE = (1_000_000,), (1000, 1000)

# The function, the type, the shape and the axis.
REDUCTIONS = [
    ("max", "float32", (250_000, 4), 1),
    ("max", "float64", (250_000, 4), 1),
    ("max", "uint8", (250_000, 4), 1),
    ("argmax", "float32", SQUARE, 0),
    ("argmax", "float64", SQUARE, 0),
    ("argmax", "float32", (250_000, 4), 0),
    ("argmax", "float32", (10, 100_000), 0),
    ("minmax", "float32", MILLION, None),
    ("minmax", "float64", MILLION, None),
    ("minmax", "int32", MILLION, None),
    ("minmax", "float32", (16_000_000,), None),
    ("minmax", "float32", SQUARE, 0),
    ("softmax", "float32", SQUARE, 1),
    ("softmax", "float64", SQUARE, 1),
    ("softmax", "float32", SQUARE, 0),
    ("softmax", "float32", (8192, 128), 1),
    ("softmax", "float32", (100_000, 10), 1),
    ("softmax", "float32", (32, 50_257), 1),
    ("log_softmax", "float32", SQUARE, 1),
    ("logsumexp", "float32", SQUARE, 1),
    *[
        (name, dtype, MILLION, None)
        for name in ("max", "argmax", "sum")
        for dtype in ("float32", "float64", "float16", "int8", "int64")
    ],
    *[(name, "float32", SQUARE, axis) for name in ("max", "sum") for axis in (0, 1)],
    ("argmax", "float32", SQUARE, 1),
    ("sum", "float32", (16_000_000,), None),
    ("sum", "float32", (10_000, 100), 1),
    ("sum", "float32", (250_000, 4), 1),
    ("sum", "float32", (250_000, 4), 0),
    ("sum", "complex64", MILLION, None),
    ("mean", "float32", (8, 64, 56, 56), (0, 2, 3)),
    *[(name, "float32", MILLION, None) for name in ("nanmax", "nansum", "nanmean")],
]

rng = np.random.default_rng(0)


def data(dtype: str, shape: tuple[int, ...]) -> Any:
    if np.dtype(dtype).kind in "iu":
        return rng.integers(0, 127, shape).astype(dtype)
    return rng.standard_normal(shape, np.float32).astype(dtype)


def reduction(name: str, x: Any, axis: Any) -> Contenders:
    ours, tensor = getattr(po, name), torch.from_numpy(x)
    dim = {} if axis is None else {"dim": axis}
    contenders: Contenders = {"pyops": lambda: ours(x, axis)}
    if name == "minmax":
        contenders["NumPy"] = lambda: (x.min(axis), x.max(axis))
    elif hasattr(np, name):
        contenders["NumPy"] = lambda: getattr(np, name)(x, axis)
    else:
        contenders["SciPy"] = lambda: getattr(scipy.special, name)(x, axis)
    theirs = getattr(
        torch, {"max": "amax", "min": "amin", "minmax": "aminmax"}.get(name, name), None
    )
    if theirs is not None:
        contenders["PyTorch"] = lambda: theirs(tensor, **dim)
    return contenders


def reductions() -> Iterator[Case]:
    for name, dtype, shape, axis in REDUCTIONS:
        size = " x ".join(f"{n:,}" for n in shape)
        title = f"`{name}`, {dtype}, {size}" + ("" if axis is None else f", axis {axis}")
        yield title, reduction(name, data(dtype, shape), axis)
    for name in ("max", "sum"):
        contenders = reduction(name, data("float32", (2_000_000,))[::2], None)
        yield f"`{name}`, float32, every second of 2,000,000", contenders


def quantized() -> Iterator[Case]:
    x, q, other = data("float32", SQUARE), data("int8", SQUARE), data("int8", SQUARE)
    scales, zeros = rng.uniform(0.01, 0.1, 1000).astype(np.float32), np.full(1000, 3)
    tensor, torch_scales, torch_zeros = map(torch.from_numpy, (x, scales, zeros))
    torch_q, torch_other = torch.from_numpy(q), torch.from_numpy(other)
    qint8 = torch.quantize_per_tensor(tensor, 0.05, 3, torch.qint8)
    stored = qint8.int_repr().numpy()
    acc, blocks, block_scales = q * np.int32(1000), x.reshape(-1, 32), data("float32", (31_250, 1))

    def formula(steps: Any) -> Any:
        return np.clip(np.rint(steps) + 3, -128, 127).astype(np.int8)

    def case(name: str, *calls: Callable[[], Any]) -> Case:
        return name, dict(zip(("pyops", "NumPy", "PyTorch"), calls, strict=False))

    yield case(
        "`quantize`, float32 to int8",
        lambda: po.quantize(x, 0.05, 3),
        lambda: formula(x / 0.05),
        lambda: torch.quantize_per_tensor(tensor, 0.05, 3, torch.qint8),
    )
    yield case(
        "`quantize`, along axis 0",
        lambda: po.quantize(x, scales, zeros, axis=0),
        lambda: formula(x / scales[:, None]),
        lambda: torch.quantize_per_channel(tensor, torch_scales, torch_zeros, 0, torch.qint8),
    )
    yield case(
        "`quantize`, in blocks of 32",
        lambda: po.quantize(blocks, block_scales, 3, axis=1, block_size=32),
        lambda: formula(blocks / block_scales),
    )
    yield case(
        "`dequantize`, int8 to float32",
        lambda: po.dequantize(stored, 0.05, 3),
        lambda: np.subtract(stored, 3, dtype=np.float32) * 0.05,
        qint8.dequantize,
    )
    yield case(
        "`requantize`, int32 to int8",
        lambda: po.requantize(acc, 0.001, 3),
        lambda: formula(np.multiply(acc, 0.001, dtype=np.float32)),
    )
    yield case(
        "`widening_subtract`, int8",
        lambda: po.widening_subtract(q, other),
        lambda: np.subtract(q, other, dtype=np.int32),
        lambda: torch_q.int() - torch_other,
    )
    yield case(
        "`relu6`, int8",
        lambda: po.relu6(q, 0.05, 3),
        lambda: np.clip(q, np.int8(3), np.int8(123)),
        lambda: torch_q.clamp(3, 123),
    )
    small = q.ravel() & 7
    yield case(
        "`pack_int4`",
        lambda: po.pack_int4(small),
        lambda: small[::2] | small[1::2] << 4,
    )


def check(name: str, contenders: Contenders) -> None:
    """Peers sum in other orders and types, and PyTorch's quantize can be one step off."""
    ours, *others = (
        np.asarray(y.int_repr() if getattr(y, "is_quantized", False) else y, complex)
        for y in (call() for call in contenders.values())
    )
    slack = 1 if name.startswith("`quantize") else 2e-3 * np.abs(ours).max()
    if not all(np.abs(ours - theirs).max() <= slack for theirs in others):
        raise SystemExit(f"{name}: the contenders disagree")


def chosen(cases: Callable[[], Iterator[Case]]) -> Iterator[Case]:
    for name, contenders in cases():
        if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
            check(name, contenders)
            yield name, contenders


def main() -> None:
    environment.prepare()
    po.set_num_threads(1)
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", ".*quantize.*", UserWarning)  # PyTorch's are deprecated
    kernels.report("NumPy", "SciPy", "PyTorch")
    print("One thread. Microseconds a call.")
    for title, cases in (("Reduction", reductions), ("1,000,000 quantized values", quantized)):
        print()
        print_header(title, "pyops", "Fastest peer", "Its time", "Speed-up")
        speedups = {}
        for name, seconds in best_of_passes(partial(chosen, cases)):
            ours = seconds.pop("pyops")
            best, peer = min((time, peer) for peer, time in seconds.items())
            speedups[name] = best / ours
            print_row(name, microseconds(ours), peer, microseconds(best), f"{speedups[name]:.2f}x")
        if speedups:
            print(f"\n{summary(speedups)}")


if __name__ == "__main__":
    main()
