"""Inputs that other libraries have shipped wrong results for."""

import numpy as np
import pytest
from math_reference import same_bits
from sampling import scaled

import pyops as po

f32, f64, nan, inf = np.float32, np.float64, np.nan, np.inf

# function, type, operands, the right values, and how many floats away the result may be
CASES = [
    ("sinh", f32, [[89.25]], [2.8823884e38], 1),
    ("cosh", f64, [[710.25]], [1.4342530302495124e308], 1),
    ("acosh", f64, [[1e180]], [415.15846391948816], 1),
    ("acosh", f32, [[1e25]], [58.257774], 1),
    ("log1p", f32, [[2e38]], [88.19138], 1),
    ("exp", f64, [[709.7827125]], [1.7976924276787488e308], 1),
    ("fmod", f64, [[2.0**1000], [3 * 2.0**-100]], [2.0**-100], 0),
    ("sin", f32, [[1e-20, 3e9, 0.5, 2.0**100]], [1e-20, 0.9870049, 0.47942555, -0.8721836], 1),
    ("cos", f32, [[0, np.pi]], [1, -1], 0),
    ("cos", f64, [[0, np.pi]], [1, -1], 0),
    ("pow", f32, [[10], [-2]], [0.01], 0),
    ("pow", f64, [[10], [-2]], [0.01], 0),
    ("log", f32, [[inf]], [inf], 0),
    ("hypot", f64, [[0], [0]], [0], 0),
    ("maximum", f32, [[nan, 1, 2], [0, nan, 3]], [nan, nan, 3], 0),
    ("maximum", f64, [[nan, 1, 2], [0, nan, 3]], [nan, nan, 3], 0),
    ("clip", f64, [[0, 5], [nan, nan], [1, 1]], [nan, nan], 0),
    ("rint", f32, [[0.5, 1.5, 2.5]], [0, 2, 2], 0),
    ("rint", f64, [[0.5, 1.5, 2.5]], [0, 2, 2], 0),
]


@pytest.mark.parametrize(("name", "dtype", "operands", "right", "slack"), CASES)
def test_known_fault_at_every_length_and_position(backend, name, dtype, operands, right, slack):
    function, operands, right = getattr(po, name), np.array(operands, dtype), np.array(right, dtype)
    with np.errstate(all="raise"):
        alone, background = function(*operands), function(*np.full((len(operands), 1), 1.25, dtype))
    if slack:
        np.testing.assert_array_max_ulp(alone, right, slack)
    else:
        assert same_bits(alone, right)

    # Row i holds the case at position i, among ordinary values.
    for length in range(70, 0, -(70 // scaled(70))):
        which = np.arange(length) % len(right)
        spaced = np.full((len(operands), length, 2 * length + 1), 1.25, dtype)
        strided = spaced[:, :, 1::2]
        strided[:, range(length), range(length)] = operands[:, which]
        expected = np.full((length, length), background[0])
        np.fill_diagonal(expected, alone[which])
        for rows in (strided, strided.copy()):
            with np.errstate(all="raise"):
                assert same_bits([function(*rows[:, i]) for i in range(length)], expected)


def test_a_field_of_packed_records(backend):
    records = np.zeros(3, [("flag", "u1"), ("value", "f8")])
    records["value"] = [-1, 2, -3]
    assert po.abs(records["value"]).tolist() == [1, 2, 3]
