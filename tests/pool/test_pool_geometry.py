"""Window placement against the plain loop, and the plain loop against published values."""

import itertools

import pytest
from pool_cases import KNOWN, check_known
from pool_reference import adaptive_windows, reference, sliding_windows

from pyops._pool import geometry

pytestmark = pytest.mark.host


@pytest.mark.parametrize("name", KNOWN)
def test_the_plain_loop_gives_the_known_values(name):
    def run(function, x, *args, **options):
        values, indices = reference(function, x, *args, **options)
        return (values, indices) if options.get("return_indices") else values.astype(x.dtype)

    check_known(name, run)


def test_every_small_axis_has_the_windows_of_the_plain_loop():
    paddings = ["valid", "same", "same_lower", *itertools.product((0, 1, 2, 5, 8), (0, 1, 3, 7))]
    for size, kernel, stride, padding, dilation, ceil_mode in itertools.product(
        (1, 2, 3, 7), (1, 2, 4), (1, 2, 3, 5), paddings, (1, 2, 3, 5), (False, True)
    ):
        given = padding if isinstance(padding, str) else (padding,)
        arguments = (size,), kernel, stride, given, dilation, ceil_mode, False
        try:
            windows = sliding_windows(size, kernel, stride, padding, dilation, ceil_mode)
        except ValueError:
            with pytest.raises(ValueError, match=r"does not fit|padding alone"):
                geometry.sliding(*arguments)
            continue
        (axis,) = geometry.sliding(*arguments).axes
        starts = [i * stride - axis.pad_begin for i in range(axis.windows)]
        spans = [range(start, start + axis.extent, dilation) for start in starts]
        assert windows == [
            ([t for t in span if 0 <= t < size], sum(t < size + axis.pad_end for t in span))
            for span in spans
        ], arguments


def test_each_adaptive_window_is_found_among_the_distinct_ones():
    for size, count in itertools.product(range(1, 9), range(16, 50)):
        pooling = geometry.adaptive((size,), count, False)
        ((_, picks),) = pooling.repeats()
        distinct = adaptive_windows(size, pooling.axes[0].distinct.windows)
        assert [distinct[i] for i in picks] == adaptive_windows(size, count)


def test_padding_alone_is_found_among_very_many_windows():
    # Each of the 2**40 windows has a tap on the one item, unless the stride leaves the lattice.
    pad = 2**42 - 4
    assert geometry.sliding((1,), 2**40, 4, pad, 4, False, False).shape == (2**40,)
    with pytest.raises(ValueError, match="padding alone"):
        geometry.sliding((1,), 2**40, 2, pad, 4, False, False)
