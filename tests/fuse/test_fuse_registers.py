"""The register machine: each instruction, each way to walk a tile, and its warnings."""

import ast
import itertools

import numpy as np
import pytest
from fuse_reference import assert_same, kernels_run, observed, sample

import pyops as po
from pyops._fuse import _native, registers

pytestmark = pytest.mark.route("fuse.registers")
OURS = {"minimum": po.minimum, "maximum": po.maximum, "clip": po.clip}
MASK_OPERANDS = {"logical_not": 1, "logical_and": 2, "logical_or": 2, "logical_xor": 2, "where": 1}
FORMS = [(number, *text.split(", ", 2)) for number, text in enumerate(_native.forms())]


def evaluate(tree, leaves, is_mask=False):
    """A form on arrays."""
    if isinstance(tree, ast.Name):
        return leaves[tree.id] != 1 if is_mask else leaves[tree.id]
    name = tree.func.id
    if name == "cast":
        return (leaves["a"] != 1).astype(leaves["a"].dtype)
    operands = [
        evaluate(x, leaves, i < MASK_OPERANDS.get(name, 0)) for i, x in enumerate(tree.args)
    ]
    return (OURS.get(name) or getattr(np, name))(*operands)


def in_form(kind_of_x, kind_of_y, text, is_last):
    """The deepest operand is the accumulator. Unless `is_last`, one more step uses the result."""
    tree = ast.parse(text, mode="eval").body

    def function(p, q, r):
        leaves = {
            "x": 1.25 if kind_of_x == "Number" else q,
            "y": -0.5 if kind_of_y == "Number" else r,
        }
        result = evaluate(tree, leaves | {"a": np.negative(abs(np.negative(p)))})
        return result if is_last else np.where(result, p, q) if result.dtype == bool else -result

    return function


@pytest.fixture
def forms_run(monkeypatch):
    """Those that the planner emits, from an empty cache."""
    emitted, program = set(), registers.program

    def record(steps, exported):
        code, spills = program(steps, exported)
        emitted.update(form for form, _ in code)
        return code, spills

    monkeypatch.setattr(registers, "program", record)
    _native.forget_plans()
    return emitted


@pytest.mark.parametrize("code", "fd")
@pytest.mark.parametrize("shape", [(4500,), (260, 17)], ids=["wide", "tall"])
def test_every_instruction_has_the_bits_of_its_kernels(backend, code, shape, forms_run):
    rng = np.random.default_rng(0)
    p, q, r = (sample(rng, (*shape[:-1], shape[-1] + 1), code)[..., 1:] for _ in range(3))
    p[..., :3], q[..., 2:4], r[..., 1:3] = np.array([0, -0.0, 1]), np.array([1, np.nan]), 0
    functions = [
        in_form(x, y, text, is_last)
        for (_, x, y, text), is_last in itertools.product(FORMS, (0, 1))
        if "(" in text and not text.startswith("store")
    ]
    functions += [
        lambda p, q, r: np.where(m := np.signbit(p), q, r) + np.where(m, q * r, r),
        lambda p, q, r: np.where(m := p > q, q, r * p) * m,
        lambda p, q, r: np.where(m := p > q, r * p, q) * m,
        lambda p, q, r: p / q + p / r,
    ]
    with np.errstate(all="ignore"):
        for function in functions:
            assert_same(po.fuse(function)(p, q, r), function(p, q, r))
    assert [text for number, *text in FORMS if number not in forms_run] == []


def stencil(x, column, mask):
    smooth = x[:-2, 1:-1] + x[2:, 1:-1] - 2 * x[1:-1, :-2] * x[1:-1, 2:]
    return np.where(mask & (smooth > 0), smooth * column, x[0, 2:]), smooth < column


@pytest.mark.parametrize("code", "fd")
def test_views_of_every_small_shape(backend, code):
    """Rows and columns on both sides of a vector, and of the accumulator, on each back end."""
    former, rng, fused = _native.set_threshold(1), np.random.default_rng(0), po.fuse(stencil)
    try:
        widths = (1, 2, 3, 4, 5, 8, 15, 16, 17, 24, 47, 48, 49, 96, 100, 191, 193, 400)
        for rows, width in itertools.product((1, 11, 12, 13, 30), widths):
            x, column = (sample(rng, s, code, False) for s in ((rows + 2, width + 2), (rows, 1)))
            mask = sample(rng, (rows, rng.choice([1, width])), "?")
            assert_same(fused(x, column, mask), stencil(x, column, mask), (rows, width))
    finally:
        _native.set_threshold(former)


@pytest.mark.parametrize("shape", [(40, 600), (40, 30, 20)])
def test_views_and_columns_are_read_where_they_lie(backend, shape):
    def function(x, column):
        return (x[1:, ..., 1:] - x[:-1, ..., :-1]) * column

    x = np.random.default_rng(0).random(shape)
    got, _, buffered = kernels_run(po.fuse(function), x, x[1:, ..., :1].copy())
    assert_same(got, function(x, x[1:, ..., :1]))
    assert not buffered or backend == "scalar"


@pytest.mark.parametrize("offset", range(0, 16, 3))
def test_any_alignment(backend, offset):
    x = np.random.default_rng(0).random(30_000, np.float32)[offset:]
    assert_same(po.fuse(lambda x: x * x - x)(x), x * x - x)


def test_a_warning_names_its_own_step_and_a_nan_has_none(backend):
    def function(x, y):
        return np.where(x > y, x * y, po.maximum(x, y) / y) - 1

    x, y = np.random.default_rng(0).uniform(1, 2, (2, 60_000))
    x[::7] = np.nan
    for change in (None, (y, 50_002, 0), (x, 30_001, 1e308 * 1.7)):
        if change:
            change[0][change[1]] = change[2]
        got, expected = observed(po.fuse(function), x, y), observed(function, x, y)
        assert_same(got[0], expected[0])
        assert got[1] == expected[1] and bool(got[1]) == bool(change)
