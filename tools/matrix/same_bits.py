"""Compares the rows' outputs bit for bit. Only a NaN's payload and sign may differ."""

import hashlib
from collections.abc import Mapping

import numpy as np

from .inputs import Array, operands

Outputs = Mapping[str, Array]


def _bytes(values: Array) -> Array:
    """One row of bytes an element, with every NaN the same."""
    flat = np.array(values, order="C").ravel()
    if flat.dtype.kind in "fc":
        parts = flat.view(np.finfo(flat.dtype).dtype)
        parts[np.isnan(parts)] = np.nan
    return flat.view(np.uint8).reshape(flat.size, flat.itemsize)


def digest(outputs: Outputs) -> str:
    state = hashlib.sha256()
    for key in sorted(outputs):
        state.update(f"{key} {outputs[key].dtype} {outputs[key].shape}".encode())
        state.update(_bytes(outputs[key]).tobytes())
    return state.hexdigest()[:12]


def differences(ours: Outputs, theirs: Outputs) -> list[str]:
    """One line for each operation that differs, with its first such element."""
    lines = [f"{key}: only one of them has it" for key in sorted(ours.keys() ^ theirs.keys())]
    for key in sorted(ours.keys() & theirs.keys()):
        a, b = ours[key], theirs[key]
        if (a.dtype, a.shape) != (b.dtype, b.shape):
            lines.append(f"{key}: {a.dtype} {a.shape} against {b.dtype} {b.shape}")
        elif (wrong := np.flatnonzero((_bytes(a) != _bytes(b)).any(axis=1))).size:
            first = wrong[0]
            codes, arrow, _ = key.partition(" ")[2].partition("->")
            place = tuple(x[first].item() for x in operands(codes)) if arrow else f"index {first}"
            lines.append(
                f"{key}: {wrong.size} of {a.size} differ;"
                f" at {place}, {a.flat[first].item()!r} against {b.flat[first].item()!r}"
            )
    return lines
