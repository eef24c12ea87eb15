"""Random programs on arrays of many tiles have the bits and warnings of pyops's calls one by one.

They mix sliced and broadcast operands, reductions that are used again, stencils in place, rolls and
look-ups. PYOPS_FUSE_PROGRAMS sets how many run, and PYOPS_FUSE_SEED the first one's seed.
"""

import random
from typing import NamedTuple

import numpy as np
from fuse_checks import assert_same, check_sample
from fuse_reference import observed

import pyops as po

SHAPES = [(40_001,), (700,), (70, 500), (13, 97), (3000, 3), (1500, 18), (300, 130), (2, 20_000)]
SHAPES += [
    (600, 70),
    (5, 9000),
    (26, 25, 20),
    (400, 5, 3),
    (3, 300, 40),
    (40, 2, 200),
    (9, 8, 7, 30),
]
DTYPES = ["f4"] * 4 + ["f8"] * 4 + ["f2", "i4", "u1"]
LAYOUTS = {"C": np.copy, "Fortran": np.asfortranarray, "reversed": np.flip}
LAYOUTS["strided"] = lambda x: x.repeat(2, -1)[..., ::2]
UNARY = ["-{}", "abs({})", "{} ** 2", "np.sqrt(abs({}))", "po.exp(-abs({}))", "{}.astype('f8')"]
UNARY += ["{} * 0.5", "1.5 - {}", "{} / 3", "2 / {}", "po.maximum({}, 0)", "po.clip({}, 1, 2)"]
BINARY = ["{0} + {1}", "{0} - {1}", "{0} * {1}"] * 3 + ["{0} / {1}", "po.minimum({0}, {1})"]
BINARY += ["np.where({0} > {1}, {0}, 0.5)", "np.where(({0} <= 1) & ~({1} == 2), {1}, {0})"]
BINARY += [
    "({0} < {1}) * {1}",
    "{0} + 3 * {1}",
    "({0} - {1}) ** 2",
    "np.where(np.isnan({0}), 1, {1})",
]
AGAIN = ["po.sum", "po.mean", "po.max", "po.min", "po.logsumexp"]
FINAL = [*AGAIN, "po.argmax", "po.argmin", "np.any", "np.all", "variance"]


class Program(NamedTuple):
    seed: int
    threshold: int
    text: str
    shape: tuple[int, ...]
    layout: str  # of `a`


def generate(seed):
    rng = random.Random(seed)
    shape = rng.choice(SHAPES)
    rank, layout = len(shape), rng.choice(["C", "C", *LAYOUTS])

    def window():
        starts = [rng.choice([0, 1, 1, 2]) for _ in shape]
        return ", ".join(f"{i}:{i + n}" for i, n in zip(starts, shape, strict=True))

    def any_axes():
        several = tuple(sorted(rng.sample(range(rank), min(rank, 2))))
        # A sum over several follows their order in memory. Where operands disagree on that, NumPy's
        # result takes the order of whichever temporary it can reuse.
        more = [] if layout == "Fortran" else [several, None]
        return rng.choice([rank - 1, rank - 1, 0, rng.randrange(rank), *more])

    def operand():
        whole = rng.choice(names[-2:] if rng.random() < 0.6 else names)
        if rng.random() < 0.7:
            return whole
        if kept and rng.random() < 0.5:
            return f"({whole} + {rng.choice(kept)} * {rng.choice(['0.5', *kept])})"
        shift = rng.choice([1, -1, 7]), rng.randrange(rank)
        others = [f"grid[{window()}]"] * 3 + ["row", "column", f"np.roll({whole}, *{shift})"]
        return f"({rng.choice([*others, 'table[places]', 'table[places // 2 - 9]'])} + {whole})"

    names, kept, results, lines, usual = ["a", "b"], [], [], [], any_axes()
    for i in range(rng.randint(1, 10)):
        name, axis = f"v{i}", usual if rng.random() < 0.6 else any_axes()
        kind = rng.choices(range(8), [3, 6, 3, 2, 0.5, 1, 2, 0.5])[0]
        if kind == 0:
            value = rng.choice(UNARY).format(f"({operand()} * 1.0)")
        elif kind == 1:
            value = rng.choice(BINARY).format(operand(), f"({operand()} * 1.0)")
        elif kind == 2:
            line = f"{rng.choice(AGAIN)}({operand()}, {axis}, keepdims=True)"
            line = rng.choice(["{}", "{}", "np.sqrt(abs({}) + 1.0)"]).format(line)
            value = f"{rng.choice(['{} * 1.0', '{}']).format(operand())} - 1.5 * {line}"
        elif kind == 3:
            lines.append(f"r{i} = {rng.choice(FINAL)}({operand()}, {axis})")
            results.append(f"r{i}")
            continue
        elif kind == 4:
            value = f"po.{rng.choice(['softmax', 'log_softmax'])}({operand()}, {axis})"
        elif kind == 5:
            terms = [f"grid[{window()}]" for _ in range(rng.randint(1, 3))]
            lines.append(f"grid[{window()}] = {' + '.join(terms)} - {operand()}")
            continue
        elif kind == 6:
            line = f"{rng.choice(AGAIN)}({operand()} * 1.0, {axis}, keepdims=True)"
            if type(axis) is int and rng.random() < 0.4:
                line = f"np.expand_dims({line.replace(', keepdims=True', '')}, {axis})"
            lines.append(f"k{i} = {line}{rng.choice(['', ' / 3'])}")
            kept.append(f"k{i}")
            continue
        else:
            lines.append(f"b {rng.choice('+-*')}= {operand()}")
            continue
        lines.append(f"{name} = {value}")
        names.append(name)
    results += names[2:] + kept if seed % 2 else names[-1:]
    body = "".join(f"    {line}\n" for line in [*lines, f"return [{', '.join(results)}]"])
    text = (
        f"# seed {seed}, {shape}, {layout}\ndef f(a, b, grid, row, column, table, places):\n{body}"
    )
    return Program(seed, rng.choice([1, 4096]), text, shape, layout)


def arguments(program):
    rng, shape = np.random.default_rng(program.seed), program.shape
    dtype = rng.choice(DTYPES)
    floats = dtype if dtype in ("f4", "f8") else "f8"
    shapes = [shape, shape, [n + 2 for n in shape], shape[-1], (*shape[:-1], 1), 50]
    arrays = [rng.uniform(0 if dtype == "u1" else -3, 3, each) for each in shapes]
    a, *others = [x.astype(floats if i else dtype) for i, x in enumerate(arrays)]
    if a.dtype.kind == "f" and rng.random() < 0.3:
        places = rng.integers(a.size, size=rng.choice([2, a.size // 50]))
        a.flat[places] = rng.choice([np.nan, np.inf, 0, np.finfo(a.dtype).max], len(places))
    a = LAYOUTS[program.layout](a)
    return [a, *others, rng.integers(-50, 50, shape, rng.choice(["i8", "i4", "i1"]))]


def variance(x, axis):
    """It has no unfused form, so that is the variance of an array that has been computed."""
    return _variance(x, axis)


_variance = po.fuse(lambda x, axis: np.var(x, axis))


def check(program):
    namespace = {"np": np, "po": po, "variance": variance}
    exec(program.text, namespace)
    theirs = arguments(program)
    po.set_num_threads(1)
    expected, warned = observed(namespace["f"], *theirs)
    ours = arguments(program)
    po.set_num_threads(1 + program.seed % 3)
    got, texts = observed(po.fuse(namespace["f"]), *ours)
    assert_same(got, expected, "the result")
    assert_same(ours, theirs, "the arguments")
    if ours[0].dtype == np.float16:  # Whether its arithmetic reports underflow depends on the CPU.
        texts, warned = ([x for x in each if "underflow" not in x] for each in (texts, warned))
    # With an even seed, most values are not returned, and so need not be computed.
    missing = set(warned) - set(texts) if program.seed % 2 else set()
    assert not (missing or set(texts) - set(warned)), f"it warns {texts}, and not {warned}"


def test_random_programs_have_the_bits_of_their_calls(backend):
    check_sample(generate, check, 400)
