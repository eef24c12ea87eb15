"""A program with its inputs, and the check that a decorator leaves its meaning alone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Arguments: TypeAlias = tuple[Any, ...]


@dataclass(frozen=True)
class Program:
    function: Callable[..., Any]
    make: Callable[[np.random.Generator, int], Arguments]
    size: int  # for the benchmark
    small: int  # for tests
    tolerance: float = 1e-10  # of each element, and of the largest one in its array
    bound_by: str = ""  # what takes most of the undecorated time, if fusion cannot touch it

    def arguments(self, size: int) -> Arguments:
        """New objects, with the same values at every call."""
        return self.make(np.random.default_rng(0), size)

    def check(self, decorated: Callable[..., Any], size: int, calls: int = 1) -> None:
        """Raise AssertionError unless `decorated` returns and changes what the function does."""
        ours, theirs = self.arguments(size), self.arguments(size)
        for _ in range(calls):
            assert_close(decorated(*ours), self.function(*theirs), self.tolerance, "result")
            assert_close(ours, theirs, self.tolerance, "arguments")


def assert_close(got: Any, expected: Any, tolerance: float, where: str) -> None:
    assert type(got) is type(expected), f"{where} is {type(got)}, not {type(expected)}"
    if isinstance(expected, tuple | list):
        assert_close(dict(enumerate(got)), dict(enumerate(expected)), tolerance, where)
    elif isinstance(expected, dict):
        assert list(got) == list(expected), where
        for key in expected:
            assert_close(got[key], expected[key], tolerance, f"{where}[{key!r}]")
    elif isinstance(expected, np.random.Generator):
        assert got.bit_generator.state == expected.bit_generator.state, where
    elif hasattr(expected, "coords"):
        assert got.isnull().identical(expected.isnull()), f"{where} has other labels or gaps"
        assert_close(got.fillna(0).values, expected.fillna(0).values, tolerance, where)
    elif hasattr(expected, "iloc"):
        assert got.index.equals(expected.index) and got.name == expected.name, where
        assert_close(got.to_numpy(), expected.to_numpy(), tolerance, where)
    elif np.asarray(expected).dtype.kind == "f":
        assert np.isfinite(expected).all(), f"{where} is not finite, so it would prove little"
        floor = tolerance * np.abs(expected).max()
        np.testing.assert_allclose(got, expected, tolerance, floor, err_msg=where, strict=True)
    else:
        np.testing.assert_array_equal(got, expected, err_msg=where, strict=True)
