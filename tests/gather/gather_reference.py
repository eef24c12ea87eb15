"""The three gathers as plain loops over ONNX's definitions, and seeded cases. NumPy only."""

from dataclasses import dataclass

import numpy as np

OPERATIONS = ("gather", "gather_elements", "gather_nd")
MODES = ("raise", "clip", "wrap", "fill")
INDEX_TYPES = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64")
# One or more of each element size that a GPU library has, then sizes that only NumPy has.
DEVICE_TYPES = ("bool", "int8", "float16", "int16", "float32", "int32", "float64", "complex128")
ALL_TYPES = (*DEVICE_TYPES, "S3", "S7", "U3", "S21", "datetime64[s]", ">f4")


def resolve(index, size, mode):
    """Where an index points; None if it is bad in this mode."""
    if mode == "clip":
        return min(max(index, 0), size - 1) if size else None
    if mode == "wrap":
        return index % size if size else None
    return index % size if -size <= index < size else None


def reference(operation, x, indices, axis=0, mode="raise", fill_value=0):
    """The result, or the IndexError that pyops must raise. `axis` is gather_nd's batch_dims."""
    x, indices = np.asarray(x), np.asarray(indices)
    axis %= x.ndim
    tuples = operation == "gather_nd"
    resolved = {}
    for position in np.ndindex(indices.shape):
        on = axis + position[-1] if tuples else axis
        resolved[position] = resolve(int(indices[position]), x.shape[on], mode)
        if resolved[position] is None and mode != "fill":
            raise IndexError(
                f"index {indices[position]} is out of bounds for axis {on} with size "
                f"{x.shape[on]}, at indices[{', '.join(map(str, position)) or '()'}]"
            )

    if operation == "gather":
        shape = x.shape[:axis] + indices.shape + x.shape[axis + 1 :]
    elif tuples:
        shape = indices.shape[:-1] + x.shape[axis + indices.shape[-1] :]
    else:
        shape = indices.shape
    result = np.zeros(shape, x.dtype)
    for position in np.ndindex(indices.shape[:-1] if tuples else indices.shape):
        if operation == "gather":
            before = (slice(None),) * axis
            source, target = (*before, resolved[position]), before + position
        elif tuples:
            members = [resolved[(*position, k)] for k in range(indices.shape[-1])]
            source, target = (*position[:axis], *members), position
        else:
            source, target = (*position[:axis], resolved[position], *position[axis + 1 :]), position
        if None not in source:
            result[(*target, ...)] = x[(*source, ...)]
        elif fill_value != 0:
            result[target] = fill_value
    return result


@dataclass(frozen=True)
class Case:
    operation: str
    x: np.ndarray
    indices: np.ndarray
    axis: int
    mode: str
    fill_value: object

    def __repr__(self):
        arrays = ", ".join(f"{a.dtype}{a.shape} by {a.strides}" for a in (self.x, self.indices))
        return f"{self.operation}({arrays}, {self.axis}, mode={self.mode!r})"


def check(case, library, to_device=lambda array: array, to_host=np.asarray):
    """Holds `library`'s answer to a case against the reference: the same bytes or error text."""

    def outcome(function, *arguments):
        try:
            return function(*arguments, case.axis, mode=case.mode, fill_value=case.fill_value)
        except IndexError as error:
            return str(error)

    expected = outcome(reference, case.operation, case.x, case.indices)
    got = outcome(getattr(library, case.operation), to_device(case.x), to_device(case.indices))
    if isinstance(expected, str) or isinstance(got, str):
        assert type(got) is type(expected), (case, got, expected)
        assert got == expected, (case, got, expected)
    else:
        got = to_host(got)
        assert (got.shape, got.dtype) == (expected.shape, expected.dtype), case
        assert got.tobytes() == expected.tobytes(), (case, got, expected)


def random_values(rng, shape, dtype):
    """Random bits, so NaN payloads too, where the type allows them."""
    dtype = np.dtype(dtype)
    if dtype.kind in "bU":
        return rng.integers(0, 2 if dtype.kind == "b" else 1000, shape).astype(dtype)
    size = int(np.prod(shape)) * dtype.itemsize
    return rng.integers(0, 256, size, np.uint8).view(dtype).reshape(shape)


def random_indices(rng, shape, bounds, dtype, bad_share):
    """Indices valid for `bounds` (one, or one for each place on the last axis), but for a share."""
    limits = np.iinfo(dtype)
    bounds = np.broadcast_to(bounds, shape)
    low = -bounds if rng.random() < 0.5 else 0
    values = rng.integers(low, np.maximum(bounds, 1), shape)
    values = np.array(np.clip(values, limits.min, min(limits.max, 2**62)), dtype)
    for position in map(tuple, np.argwhere(rng.random(shape) < bad_share)):
        n = int(bounds[position])
        # 2**32 and its like catch an index narrowed before it is checked.
        bad = n, -n - 1, 3 * n + 1, -5 * n - 2, 2**32, -(2**32), 2**63, limits.min, limits.max
        values[position] = min(max(bad[rng.integers(len(bad))], limits.min), limits.max)
    return values


def scrambled(rng, array):
    """The same values with the axes in another order in memory, stepped and reversed."""
    order = rng.permutation(array.ndim)
    steps = rng.choice([1, 1, -1, 2, -3], array.ndim)
    store = np.zeros([array.shape[d] * abs(steps[d]) for d in order], array.dtype)
    view = store.transpose(np.argsort(order))[(*(slice(None, None, s) for s in steps), ...)]
    view[...] = array
    return view


def unaligned(array):
    """A writable copy at an odd address."""
    moved = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    return moved


def random_case(rng, types=ALL_TYPES, strided=True):
    def pick(choices):
        return choices[rng.integers(len(choices))]

    def sizes(count):
        shape = [0 if rng.random() < 0.03 else int(rng.integers(1, 5)) for _ in range(count)]
        if count and rng.random() < 0.5:
            shape[rng.integers(count)] = int(rng.integers(5, 70 if count < 3 else 20))
        return tuple(shape)

    operation, mode, dtype = pick(OPERATIONS), pick(MODES), np.dtype(pick(types))
    x_shape = sizes(int(rng.integers(1, 5)))
    axis = int(rng.integers(len(x_shape)))
    bounds = x_shape[axis]
    if operation == "gather":
        index_shape = sizes(int(rng.integers(0, 3)))
    elif operation == "gather_elements":
        index_shape = [n if rng.random() < 0.7 else int(rng.integers(n + 1)) for n in x_shape]
        index_shape[axis] = sizes(1)[0]
    else:
        axis = pick((0, axis))
        bounds = x_shape[axis : axis + int(rng.integers(1, len(x_shape) - axis + 1))]
        index_shape = (*x_shape[:axis], *sizes(int(rng.integers(0, 2))), len(bounds))
    if operation != "gather_nd" and rng.random() < 0.3:
        axis -= len(x_shape)
    index_type = pick((*INDEX_TYPES, "int64", "int64", "int32"))
    bad_share = pick((0, 0, 0, 0.05) if mode == "raise" else (0, 0.05, 0.5))
    x = random_values(rng, x_shape, dtype)
    indices = random_indices(rng, tuple(index_shape), bounds, index_type, bad_share)
    if strided:
        x, indices = (scrambled(rng, a) if rng.random() < 0.4 else a for a in (x, indices))
    fill_value = {"b": True, "S": b"ab", "U": "ab", "M": "2001-02-03"}.get(dtype.kind, 7)
    return Case(operation, x, indices, axis, mode, pick((0, fill_value, fill_value)))


def cases(seed, count, types=ALL_TYPES, strided=True):
    rng = np.random.default_rng(seed)
    return (random_case(rng, types, strided) for _ in range(count))
