"""Each special route runs where it should, and gives the bits of the general one."""

import pytest

from benchmarks.routes import CASES, closed
from pyops._core import _native

# These need no kernels of their own, so the scalar back end has them too.
IN_THE_DRIVERS = {
    *("elementwise.aligned", "elementwise.scalar_exponent", "gather.strided_rows"),
    *("elementwise.scalar_divisor", "fuse.lone_reduction", "fuse.long_axis"),
    *("reduce.bool_rows", "reduce.complex_rows", "reduce.fold"),
}


def test_every_route_has_a_case():
    assert sorted(_native.ROUTES) == sorted(CASES)


@pytest.mark.parametrize("route", CASES)
def test_a_route_runs_and_changes_no_bit(backend, route):
    call = CASES[route][1](1)
    _native.take_route_counts()
    special = call().tobytes()
    taken = _native.take_route_counts().keys()
    if backend == "scalar":
        assert taken <= IN_THE_DRIVERS
    assert (route in taken) == (backend != "scalar" or route in IN_THE_DRIVERS)
    with closed(route):
        assert call().tobytes() == special
    assert route not in _native.take_route_counts()
