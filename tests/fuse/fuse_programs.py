"""Random whole programs, each with the text that it would have as Python.

A program is a tree of closures over a dict of variables. It is run on sample arrays while it is
written, so each operand is chosen with its shape and dtype known. Those stay the same whichever
branch is taken: a block's new names end with it, and a name is rebound only to a like value.

Nothing that a program runs may name the builtin that gives an object's class, or `fuse` would
hand it real arrays and postpone nothing.
"""

import contextlib
import functools
import math
import random
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from fuse_expressions import (
    COMPARISONS,
    UFUNCS,
    ExpressionWriter,
    broadcasts_to,
    castable,
    kind,
    real,
    small,
    summable,
    unsigned_zero,
)
from fuse_inputs import DTYPES, LAYOUTS, make
from fuse_terms import (
    Raises,
    Term,
    assign,
    attempt,
    attribute,
    branch,
    call,
    constant,
    delete,
    give_up,
    in_place,
    indent,
    index,
    infix,
    item,
    method,
    numpy,
    raising,
    repeat,
    report,
    sequence,
    set_item,
    variable,
)
from fuse_worlds import PLACES

import pyops as po


def is_array(term):
    return isinstance(term.sample, np.ndarray)


def alike(a, b):
    x, y = a.sample, b.sample
    return is_array(a) == is_array(b) and x.dtype == y.dtype and x.shape == y.shape


class Writer(ExpressionWriter):
    """Writes one program. Each leaves out some kinds of statement, so the rest meet more often."""

    def __init__(self, rng, shape):
        super().__init__(rng, shape)
        self.inherited = set()  # names from outside the current block
        self.names = 0
        self.depth = 0
        self.in_subroutine = False
        self.subroutines = []
        rare = {
            self.view: 3,
            self.write: 3,
            self.update: 3,
            self.scatter: 1,
            self.write_out: 1,
            self.reduce: 2,
            self.normalise: 2,
            self.look_up: 1,
            self.rough: 1,
            self.lacking: 1,
            self.allocate: 1,
            self.escape: 1,
            self.inspect: 1,
            self.keep: 1,
            self.drop: 1,
            self.fail: 0.5,
            self.nested: 1,
            self.choose: 1,
            self.loop: 1,
            self.guarded: 1,
        }
        weights = {self.compute: 5} | {k: w for k, w in rare.items() if self.chance(0.5)}
        self.kinds, self.weights = list(weights), list(weights.values())

    def bind(self, term):
        """Give a value a new name, or that of a like value."""
        if not isinstance(term.sample, np.ndarray | np.generic):
            return report(term)
        if self.chance(0.6 if self.depth else 0.25):
            old = self.name()
            rebind = PLACES.get(old.text, (None, None))[1]
            if alike(old, term) and rebind:
                value = term.run
                return Term(f"{old.text} = {term.text}", lambda env: rebind(env, value(env)))
            if alike(old, term) and old.text not in PLACES:
                self.scope[old.text] = variable(old.text, term.sample)
                return assign(old.text, term)
        self.names += 1
        name = f"v{self.names}"
        self.scope[name] = variable(name, term.sample)
        return assign(name, term)

    def compute(self):
        x = self.target()
        shape = self.shape if broadcasts_to(x.sample.shape, self.shape) else x.sample.shape
        return self.bind(self.expression(x, self.rng.randint(1, 4), shape))

    def view(self):
        return self.bind(self.view_of(self.expression(self.target(), self.pick(0, 0, 1))))

    def write(self):
        x = self.name()
        key = self.window(x.sample.shape) if self.chance(0.7) else index(...)
        shape = item(x, key).sample.shape
        value = self.operand(shape, self.rng.randint(0, 2), self.pick(x, None))
        return set_item(x, key, castable(value, x.sample.dtype))

    def update(self):
        base = self.name()
        x = self.view_of(base) if self.chance(0.4) else base
        y = self.operand(x.sample.shape, self.rng.randint(0, 2), self.pick(base, None))
        if self.strict and "c" in kind(x) + kind(y):
            return self.compute()
        updated = in_place(x, self.symbol(x, y), y)
        return self.bind(updated) if self.chance(0.2) or not is_array(x) else updated

    def write_out(self):
        out = self.target()
        shape = out.sample.shape
        x, y = self.array_for(shape, self.pick(out, None)), self.operand(shape, self.pick(0, 1))
        name = UFUNCS[self.symbol(x, y)]
        ufunc, form = getattr(np, name), f"np.{name}({{}}, {{}}, out={{}}"
        if self.chance(0.25):
            operands = x, y, out, self.mask(shape)
            term = call(
                form + ", where={})", lambda x, y, z, m: ufunc(x, y, out=z, where=m), *operands
            )
        else:
            term = call(form + ")", lambda x, y, z: ufunc(x, y, out=z), x, y, out)
        return self.bind(term) if self.chance(0.3) else term

    def positions(self, x):
        length = x.sample.shape[0] if x.sample.ndim else 0
        chosen = [self.rng.randint(-length, max(length - 1, 0)) for _ in range(3)]
        return self.pick(constant(chosen), numpy("array", constant(chosen)))

    def scatter(self):
        x = self.target()
        shape, dtype = x.sample.shape, x.sample.dtype
        scalar = castable(self.operand(()), dtype)
        match self.rng.randrange(7):
            case 0:
                return method(x, "fill", scalar)
            case 1 | 2:
                return set_item(x, self.mask(shape), scalar)
            case 3:
                return set_item(x, self.positions(x), castable(self.operand(shape[1:]), dtype))
            case 4:
                return numpy("copyto", x, self.operand(shape, 1, x))
            case 5 if kind(x) != "c":
                return method(x, "sort", axis=self.axis(x), kind="stable")
        return numpy("putmask", x, self.mask(shape), scalar)

    def reduce(self):
        x = self.expression(self.target(), self.rng.randint(0, 2))
        return self.bind(self.reduction(x))

    def normalise(self):
        """A reduction that is used again along its axis."""
        x = real(self.expression(self.target(), self.rng.randint(0, 1)))
        name, axis = self.pick("sum", "max", "min", "argmax", "any"), self.axis(x)
        operand = summable(x) if name == "sum" else x
        if self.chance(0.7) or axis is None:
            line = method(operand, name, axis=axis, keepdims=True)
        else:
            line = numpy("expand_dims", method(operand, name, axis=axis), constant(axis))
        line = self.expression(unsigned_zero(line), self.pick(0, 0, 1))
        if self.chance(0.2):
            return self.bind(in_place(x, self.symbol(x, line), line))
        return self.bind(infix(x, self.symbol(x, line), line))

    def look_up(self):
        """Some indices are out of bounds."""
        table = method(self.expression(self.target(), self.pick(0, 1)), "ravel")
        places = method(small(real(self.name())), "astype", constant(self.pick("i8", "i4", "i1")))
        if self.chance(0.8):
            places = infix(places, "%", constant(min(max(table.sample.size, 1), 100)))
        return self.bind(self.expression(item(table, places), self.pick(0, 1)))

    def rough(self):
        """Positive terms of moderate size, so that the order of a sum matters little."""
        x = real(self.expression(self.name(), 1))
        x = method(x, "astype", constant("f4")) if x.sample.dtype.itemsize < 4 else x
        x = numpy("minimum", numpy("abs", x), constant(100.0))
        if kind(x) != "f" or x.sample.dtype.itemsize < 4:
            return self.reduce()
        name, axis = self.pick("sum", "mean", "var", "std", "norm"), self.axis(x)
        if name in ("var", "std"):  # NumPy's own is not 0 for equal values.
            return report(infix(method(x, name, axis=axis), "+", constant(1)), "rough")
        if name == "norm":
            form = f"np.linalg.norm({{}}, axis={axis})"
            return report(call(form, functools.partial(np.linalg.norm, axis=axis), x), "rough")
        return report(method(x, name, axis=axis), "rough")

    def lacking(self):
        x = self.expression(self.target(), self.pick(0, 1))
        match self.rng.randrange(9):
            case 0:
                return self.bind(numpy("roll", x, constant(self.pick(1, -1, 3)), axis=self.axis(x)))
            case 1:
                return self.bind(unsigned_zero(numpy("cumsum", summable(x), axis=self.axis(x))))
            case 2:
                return self.bind(numpy("sort", real(x), axis=self.axis(x), kind="stable"))
            case 3 if x.sample.ndim in (1, 2) and (x.sample.ndim == 1 or len(x.sample) < 100):
                x = summable(x)
                return self.bind(unsigned_zero(infix(x, "@", attribute(x, "T"))))
            case 4 if x.sample.size <= math.prod(self.shape):
                both = call("[{}, {}]", lambda *xs: list(xs), x, self.expression(x, 1))
                return self.bind(numpy(self.pick("concatenate", "stack"), both))
            case 5:
                return self.bind(item(x, self.positions(x)))
            case 6:
                return report(item(x, self.mask(x.sample.shape)))
            case 7:
                return report(numpy("nonzero", x))
        return self.bind(numpy("diff", x))

    def allocate(self):
        x = self.name()
        options = self.pick({}, {}, {"dtype": self.weighted(DTYPES)})
        match self.rng.randrange(5):
            case 0:
                return self.bind(numpy("full_like", x, constant(3), **options))
            case 1:
                return self.bind(numpy("zeros", attribute(x, "shape"), **options))
            case 2:
                value = castable(self.operand(x.sample.shape, 1), x.sample.dtype)
                return self.bind(call("filled({}, {})", filled, numpy("empty_like", x), value))
        return self.bind(numpy(self.pick("zeros_like", "ones_like"), x, **options))

    def escape(self):
        name = self.pick("asarray", "asarray", "asanyarray", "ascontiguousarray", "array")
        return self.bind(numpy(name, self.expression(self.target(), self.pick(0, 0, 1))))

    def inspect(self):
        x = self.target()
        match self.rng.randrange(6):
            case 0:
                return report(attribute(x, self.pick("shape", "dtype", "ndim", "size", "nbytes")))
            case 1:
                form = "isinstance({}, np.ndarray)"
                return report(call(form, lambda x: isinstance(x, np.ndarray), x))
            case 2:
                convert = self.pick(float, int, bool)
                return report(call(f"{convert.__name__}({{}})", convert, self.element(x)))
            case 3 if x.sample.size < 50:
                return report(self.pick(method(x, "tolist"), call("list({})", list, x)))
            case 4:
                return report(call("len({})", len, x))
        return self.bind(self.element(x))

    def element(self, x):
        return real(item(x, constant(tuple(self.pick(0, -1) for _ in x.sample.shape))))

    def keep(self):
        x = self.expression(self.target(), self.pick(0, 1, 2))
        return report(x, "kept" if is_array(x) and not self.in_subroutine else "notes")

    def drop(self):
        name = self.name().text
        if name in PLACES or name in self.inherited or len(self.scope) == 1:
            return self.compute()
        del self.scope[name]
        return delete(name)

    def fail(self):
        x = self.expression(self.name(), 1)
        match self.rng.randrange(7):
            case 0:
                return report(infix(x, "+", numpy("ones", constant(x.sample.size + 2))))
            case 1:
                return report(item(x, constant(10**6)))
            case 2:
                return report(method(x, "any", axis=7))
            case 3:
                return report(method(x, "reshape", constant(x.sample.size + 1)))
            case 4:
                return report(infix(x, self.pick("&", "+"), self.pick(*map(constant, (0.5, "a")))))
            case 5:
                return report(call("bool({})", bool, x))
        raise Raises(Term("give_up()", give_up))

    def choose(self):
        x = self.reduction(real(self.name()))
        test = method(infix(x, self.rng.choice(COMPARISONS), constant(1)), "any")
        return branch(test, self.block(self.rng.randint(1, 2)), self.block(self.rng.randint(0, 2)))

    def loop(self):
        count = 40 if not self.depth and self.chance(0.04) else self.pick(2, 2, 3)
        return repeat(count, self.block(self.rng.randint(1, 3)))

    def guarded(self):
        self.strict = True
        block = raising(self.pick("divide", "over", "invalid"), self.block(self.rng.randint(1, 2)))
        self.strict = False
        return attempt(block) if self.chance(0.9) else block

    def nested(self):
        """A call of another function, which is fused whenever its caller is."""
        args = [self.target(), self.expression(self.name(), self.pick(0, 1))]
        outer = self.scope, self.inherited, self.in_subroutine
        scope = {name: variable(name, x.sample) for name, x in zip("pq", args, strict=True)}
        self.scope, self.inherited, self.in_subroutine = scope, set(), True
        self.depth += 1
        try:
            block = sequence(self.statements(self.rng.randint(1, 3)))
            returned = self.name()
        finally:
            self.scope, self.inherited, self.in_subroutine = outer
            self.depth -= 1
        body, result, runs = block.run, returned.run, [x.run for x in args]

        def plain(p, q, fused):
            env = {"p": p, "q": q, "fused": fused, "notes": [], "rough": []}
            del p, q
            try:
                body(env)
                return result(env), env["notes"], env["rough"]
            finally:
                env.clear()

        functions = plain, po.fuse(plain)

        def run(env):
            value, notes, rough = functions[env["fused"]](*[x(env) for x in runs], env["fused"])
            env["notes"] += notes
            env["rough"] += rough
            return value

        name = f"inner{len(self.subroutines)}"
        self.subroutines.append(f"def {name}(p, q):\n{indent(block)}\n    return {returned.text}")
        return self.bind(Term(f"{name}({args[0].text}, {args[1].text})", run, returned.sample))

    def statements(self, count):
        written, blocks = [], (self.choose, self.loop, self.guarded, self.nested)
        while len(written) < count:
            write = self.rng.choices(self.kinds, self.weights)[0]
            if self.strict or (self.depth > 1 and write in blocks):
                write = self.pick(self.compute, self.update)
            try:
                written.append(write())
            except Raises as raised:
                # It is reported, since a value that nothing uses need not be computed.
                failure = report(raised.args[0])
                if self.chance(0.6 if write == self.fail else 0.2):
                    written.append(attempt(failure) if self.chance(0.85) else failure)
        return written

    def block(self, count):
        outer = self.scope, self.inherited
        self.scope, self.inherited = dict(self.scope), set(self.scope)
        self.depth += 1
        statements = self.statements(count)
        if (last := self.name()).text not in self.inherited and self.chance(0.5):
            statements.append(report(last))
        local_names = [name for name in self.scope if name not in self.inherited]
        self.depth -= 1
        self.scope, self.inherited = outer
        return sequence(statements, local_names)

    def inputs(self):
        """Recipes for the arrays that a call can reach. A recipe finds earlier ones by name."""
        names = ["a", "b", "c"][: self.rng.randint(1, 3)]
        names += [place for place in PLACES if self.chance(0.12)]
        recipes, dtype, awkward = {}, self.weighted(DTYPES), self.chance(0.4)
        for name in names:
            recipe = None
            if recipes and self.chance(0.4 if name in PLACES else 0.2):
                other = self.rng.choice(list(recipes))
                recipe = variable(other, recipes[other].sample)
                with contextlib.suppress(Raises):
                    recipe = self.view_of(recipe) if self.chance(0.6) else recipe
            if recipe is None or not is_array(recipe):
                shape = self.shape
                if recipes and self.chance(0.3):
                    shape = self.pick(shape[1:], tuple(self.pick(1, n) for n in shape), ())
                dtype = self.weighted(DTYPES) if self.chance(0.4) else dtype
                spec = dtype, shape, self.weighted(LAYOUTS), self.rng.randrange(20_000), awkward
                recipe = call(f"make{spec}", functools.partial(make, *spec))
            recipes[name] = recipe
            read = PLACES[name][0] if name in PLACES else variable(name, None).run
            self.scope[name] = Term(name, read, recipe.sample)
        return recipes


def filled(x, value):
    x[...] = value
    return x


class Program(NamedTuple):
    seed: int
    threshold: int
    calls: int
    inputs: dict[str, Callable[[dict], np.ndarray]]
    body: Callable[[dict], Any]
    result: Callable[[dict], Any]
    text: str


REAL_THRESHOLD = 4096
REAL_SHAPES = [(4095,), (4096,), (4097,), (9001,), (63, 65), (64, 64), (66, 67), (3, 2100)]
REAL_SHAPES += [(1500, 3), (16, 16, 16), (18, 19, 20)]


def generate(seed):
    """The program with that seed. Warnings are the caller's to ignore."""
    rng = random.Random(seed)
    if rng.random() < 0.05:
        threshold, shape = REAL_THRESHOLD, rng.choice(REAL_SHAPES)
    else:
        threshold, rank = rng.choice([1, 1, 1, 8, 8]), rng.choice([1, 1, 2, 2, 2, 3])
        lengths = [2, 3, 4, 4, 5, 6] * 3 + [0, 1, 1] + [9, 17, 33, 70] * (3 - rank)
        shape = tuple(rng.choice(lengths) for _ in range(rank))
    writer = Writer(rng, shape)
    inputs = writer.inputs()
    body = sequence(writer.statements(rng.randint(2, 6)))
    *others, last = writer.scope.values()
    returned = [last, *[x for x in others if rng.random() < (0.1 if x.text in inputs else 0.6)]]
    runs = [term.run for term in returned]
    calls = rng.choice([2, 2, 3])
    lines = [
        f"# seed {seed}, threshold {threshold}, {calls} calls",
        *[f"{name} = {recipe.text}" for name, recipe in inputs.items()],
        *writer.subroutines,
        f"def f({', '.join(name for name in inputs if name not in PLACES)}, pair, named, box):",
        indent(body),
        f"    return [{', '.join(term.text for term in returned)}], notes, rough",
    ]
    recipes = {name: recipe.run for name, recipe in inputs.items()}

    def result(env):
        return [run(env) for run in runs]

    return Program(seed, threshold, calls, recipes, body.run, result, "\n".join(lines))
