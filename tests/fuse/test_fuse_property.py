"""Random whole programs return, change and raise the same with the decorator as without.

PYOPS_FUSE_PROGRAMS sets how many run, and PYOPS_FUSE_SEED the first one's seed.
"""

import itertools

import numpy as np
import pytest
from fuse_checks import assert_same, check_sample
from fuse_programs import generate
from fuse_worlds import World

pytestmark = pytest.mark.filterwarnings("ignore")


def left_behind(world):
    """A stand-in that outlives the call need only act as its array."""
    stored = world.stored().items()
    return {name: np.asarray(x) if isinstance(x, np.ndarray) else x for name, x in stored}


def aliasing(world, outcome, stored):
    """Which results are read-only, and which are, or overlap, an input or another result."""
    results = [] if isinstance(outcome, Exception) else outcome["values"]
    results = {f"result {i}": x for i, x in enumerate(results) if isinstance(x, np.ndarray)}
    made = [*results.items(), *[(name, x) for name, x in stored.items() if x is not None]]
    inputs = [(f"the input {name}", x) for name, x in world.arrays.items()]
    facts = {f"{name} is read-only" for name, x in made + inputs if not x.flags.writeable}
    for (p, x), (q, y) in [*itertools.product(made, inputs), *itertools.combinations(made, 2)]:
        if np.shares_memory(x, y):
            facts.add(f"{p} overlaps {q}")
        if x is y and p in results and q not in stored:
            facts.add(f"{p} is {q}")
    return facts


def check(program):
    fused, plain = World(program, fused=True), World(program, fused=False)
    history = []
    for call in range(program.calls):
        if call:
            fused.change(program.seed + call)
            plain.change(program.seed + call)
        got, expected = fused.call(), plain.call()
        where = f"call {call}:"
        assert_same(got, expected, f"{where} the outcome")
        assert_same(fused.arrays, plain.arrays, f"{where} inputs")
        ours, theirs = left_behind(fused), left_behind(plain)
        assert_same(ours, theirs, f"{where} stored")
        ours, theirs = aliasing(fused, got, ours), aliasing(plain, expected, theirs)
        assert ours == theirs, f"{where} only fused: {ours - theirs}; only plain: {theirs - ours}"
        history.append((got, expected))
    assert_same(*history[0], "after later calls, the first outcome")


def test_random_programs_mean_what_they_mean_undecorated():
    check_sample(generate, check, 5000)


def test_a_seed_gives_one_program():
    assert [generate(seed).text for seed in range(50)] == [generate(s).text for s in range(50)]
