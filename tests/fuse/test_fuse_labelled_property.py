"""Random programs on pandas and xarray objects give exactly what they give undecorated.

PYOPS_FUSE_PROGRAMS sets how many run for each library, and PYOPS_FUSE_SEED the first one's seed.
A library is named only by the statements that call its functions, so most programs cannot reach it.
"""

import functools
import operator
import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest
from fuse_checks import assert_same, check_sample
from fuse_expressions import COMPARISONS
from fuse_terms import (
    Raises,
    assign,
    attempt,
    attribute,
    branch,
    call,
    constant,
    in_place,
    indent,
    index,
    infix,
    item,
    method,
    numpy,
    repeat,
    report,
    sequence,
    set_item,
    variable,
)

import pyops as po

pytestmark = [pytest.mark.host, pytest.mark.filterwarnings("ignore")]

SCALARS = [0, 1, 2, -3, 0.5, 0.1, -2.5, True, float("nan"), np.float32(1.7), np.int64(4)]


def numbers(seed, shape, dtype, gaps):
    rng = np.random.default_rng(seed)
    x = rng.normal(0, 4, shape)
    if dtype == "bool":
        return x > 0
    if gaps and dtype.startswith("float"):
        x[rng.random(shape) < 0.25] = np.nan
    return x.astype(dtype)


def labels(style, count):
    ordered = np.arange(count)
    return {
        "same": ordered,
        "shifted": ordered + 2,
        "reversed": ordered[::-1],
        "floats": ordered * 1.0,
        "fewer": ordered[1:],
        "repeated": ordered // 2,
    }[style]


def pandas_index(style, count, name):
    import pandas as pd

    if style == "range":
        return pd.RangeIndex(count, name=name)
    return pd.Index(labels(style, count), name=name)


def series(seed, count, style, index_name, dtype, gaps, name, attrs):
    import pandas as pd

    rows = pandas_index(style, count, index_name)
    plain = dtype.lower().replace("boolean", "bool")
    x = pd.Series(numbers(seed, len(rows), plain, gaps), rows, name=name).astype(dtype)
    if gaps and plain != dtype:
        x.iloc[::3] = pd.NA
    x.attrs.update(attrs)
    return x


def frame(seed, count, style, index_name, dtypes, gaps, attrs):
    import pandas as pd

    columns = {
        name: series(seed + i, count, style, index_name, dtype, gaps, None, {})
        for i, (name, dtype) in enumerate(dtypes.items())
    }
    # A copy holds the columns of one dtype in one block.
    x = pd.DataFrame(columns).copy()
    x.attrs.update(attrs)
    return x


def data_array(seed, sizes, style, dtype, gaps, name, attrs, extra):
    import xarray as xr

    coords = {
        dim: labels(style if dim == "t" and style else "same", count)
        for dim, count in sizes.items()
    }
    values = numbers(seed, [len(ticks) for ticks in coords.values()], dtype, gaps)
    x = xr.DataArray(values, coords if style else None, list(sizes), name, dict(attrs))
    return x if extra is None else x.assign_coords(height=extra)


def dataset(first, second, attrs):
    import xarray as xr

    return xr.Dataset({"p": data_array(*first), "q": data_array(*second)}, attrs=dict(attrs))


def recipe(function, *spec):
    return call(f"{function.__name__}(*{{}})", lambda spec: function(*spec), constant(spec))


def is_labelled(term):
    return hasattr(term.sample, "attrs")


def is_table(term):
    return is_labelled(term) and not hasattr(term.sample, "dtype")


def is_mask(term):
    x = term.sample
    if not is_table(term):
        return str(getattr(x, "dtype", "")).startswith("bool")
    dtypes = x.dtypes.values() if hasattr(x, "data_vars") else x.dtypes
    return all(dtype.kind == "b" for dtype in dtypes)


class Writer:
    """What programs on the two libraries have in common."""

    def __init__(self, rng, count):
        self.rng, self.count = rng, count
        self.scope = {}
        self.tidy = self.chance(0.5)  # equal labels and NumPy's dtypes, which can be fused
        self.names_library = self.chance(0.15)

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *choices):
        return self.rng.choice(choices)

    def style(self):
        odd = "shifted", "reversed", "floats", "fewer", "repeated"
        return "same" if self.tidy or self.chance(0.5) else self.pick(*odd)

    def dtype(self):
        return self.pick(*["float64"] * 6, "float32", "float32", "int64", "int32", "bool")

    def attrs(self):
        return self.pick({}, {}, {"units": "m"}, {"units": "s", "source": "model"})

    def name(self):
        return self.rng.choice(list(self.scope.values()))

    def labelled(self):
        x = self.rng.choice([x for x in self.scope.values() if is_labelled(x)])
        return item(x, constant(self.pick("p", "q"))) if is_table(x) and self.chance(0.4) else x

    def operand(self):
        if self.chance(0.35):
            return constant(self.rng.choice(SCALARS))
        return self.name() if self.chance(0.3) else self.labelled()

    def mask(self):
        return infix(self.labelled(), self.rng.choice(COMPARISONS), self.operand())

    def arithmetic(self, x):
        if is_mask(x) and self.chance(0.6):
            if self.chance(0.3):
                return call("(~{})", operator.invert, x)
            return infix(x, self.pick("&", "|", "^"), self.mask())
        x, y = self.pick(tuple, tuple, reversed)((x, self.operand()))
        match self.rng.randrange(20):
            case 0:
                return infix(x, self.rng.choice(COMPARISONS), y)
            case 1:
                return infix(x, self.pick("//", "%"), y)
            case 2:
                return numpy(self.pick("add", "subtract", "multiply", "divide"), x, y)
            case 3:
                # Either zero may be the greater.
                return infix(numpy(self.pick("minimum", "maximum"), x, y), "+", constant(0))
        return infix(x, self.pick("+", "-", "*", "/"), y)

    def unary(self, x):
        match self.rng.randrange(4):
            case 0:
                return call(*self.pick(("(-{})", operator.neg), ("abs({})", abs)), x)
            case 1 if is_labelled(x):
                return infix(x, "**", constant(2))
        return numpy(self.pick("sqrt", "abs", "floor", "square", "negative", "isnan"), x)

    def own_method(self, x):
        """Sums of plain arrays take pyops's order, so only labelled ones are reduced."""
        if not is_labelled(x):
            return self.unary(x)
        match self.rng.randrange(12):
            case 0 | 1:
                return self.reduction(x, self.pick("mean", "sum", "max", "min", "std", "count"))
            case 2:
                return infix(x, "-", self.reduction(x, "mean"))
            case 3:
                return method(x, "clip", constant(self.pick(0, -1.5)), self.operand())
            case 4:
                return method(x, "where", self.mask(), *self.pick([], [self.operand()]))
            case 5:
                return method(x, "fillna", constant(self.pick(0, 1.5)))
            case 6:
                return method(x, self.pick("isnull", "notnull", "copy", "round"))
            case 7:
                return method(x, "astype", constant(self.pick("float32", "float64", "bool")))
            case 8:
                return numpy("where", self.mask(), self.operand(), x)
        return self.library_function(x) if self.names_library else self.rearranged(x)

    def expression(self, depth):
        x = self.labelled()
        for _ in range(depth):
            x = self.pick(*[self.arithmetic] * 5, self.unary, self.own_method)(x)
        return x

    def bind(self, term):
        if not (is_labelled(term) or isinstance(term.sample, np.ndarray | np.generic)):
            return report(term)
        name = f"v{len(self.scope)}"
        self.scope[name] = variable(name, term.sample)
        return assign(name, term)

    def update(self):
        symbol, value = self.pick("+", "-", "*", "/"), self.pick(self.operand(), self.expression(1))
        x = self.name()
        if is_table(x) and self.chance(0.5):
            key = constant(self.pick("p", "q"))
            return set_item(x, key, in_place(item(x, key), symbol, value))
        return assign(x.text, in_place(x, symbol, value))

    def write(self):
        x = self.name()
        if not is_labelled(x):
            return set_item(x, index(...), constant(1))
        if is_table(x) and self.chance(0.6):
            return set_item(x, constant(self.pick("p", "r")), self.expression(2))
        if self.chance(0.15):
            return set_item(attribute(x, "attrs"), constant("units"), constant("km"))
        if not is_table(x) and self.chance(0.15):
            return call("{}.name = 'renamed'", lambda x: setattr(x, "name", "renamed"), x)
        return self.write_part(x, constant(self.pick(0, 2, float("nan"))))

    def block(self):
        outer = dict(self.scope)
        block = sequence([self.statement(self.pick("update", "write"))])
        self.scope = outer
        return block

    def statement(self, kind):
        while True:
            try:
                match kind:
                    case "compute":
                        return self.bind(self.expression(self.rng.randint(2, 4)))
                    case "method":
                        return self.bind(self.own_method(self.expression(self.pick(0, 1, 2))))
                    case "update":
                        return self.update()
                    case "write":
                        return self.write()
                    case "loop":
                        return repeat(2, self.block())
                    case "branch":
                        test = numpy("any", numpy("asarray", self.mask()))
                        return branch(test, self.block(), self.block())
                    case "inspect":
                        name = self.pick("shape", "name", "attrs", "ndim", "values")
                        found = attribute(self.expression(2), name)
                        if not callable(found.sample):  # A Dataset's `values` is a method.
                            return report(found)
            except Raises as raised:
                if self.chance(0.15):
                    failure = report(raised.args[0])
                    return attempt(failure) if self.chance(0.8) else failure
                kind = kind if self.chance(0.8) else "write"


class PandasWriter(Writer):
    def dtype(self):
        nullable = not self.tidy and self.chance(0.2)
        return self.pick("Int64", "Float64", "boolean") if nullable else super().dtype()

    def input(self, first):
        seed, gaps = self.rng.randrange(1000), self.chance(0.6)
        if not first and self.chance(0.15):
            return recipe(numbers, seed, self.count, super().dtype(), gaps)
        style = "range" if self.chance(0.15) else self.style()
        common = seed, self.count, style, "row" if self.chance(0.1) else None
        # A Series meets a DataFrame along its columns, which makes a square of long ones.
        if self.chance(0.3 if self.count < 100 else 0):
            names = "pq" if self.tidy else self.pick("pq", "pq", "qp", "pqr")
            same = self.pick(self.dtype(), None)
            dtypes = {name: same or self.dtype() for name in names}
            return recipe(frame, *common, dtypes, gaps, self.attrs())
        name = self.pick(None, "x", "x", "y")
        return recipe(series, *common, self.dtype(), gaps, name, self.attrs())

    def reduction(self, x, name):
        return method(x, name, **self.pick({}, {}, {"skipna": False}, {"axis": x.sample.ndim - 1}))

    def rearranged(self, x):
        match self.rng.randrange(4):
            case 0:
                return item(attribute(x, "iloc"), index(slice(*self.pick((1, None), (None, -1)))))
            case 1:
                return item(x, self.mask())
            case 2:
                return method(x, self.pick("add", "mul"), self.operand(), fill_value=1)
        return method(x, self.pick("shift", "diff", "cumsum", "dropna", "to_numpy", "sort_index"))

    def library_function(self, x):
        import pandas as pd

        match self.rng.randrange(3):
            case 0:
                return call("pd.concat([{}, {}])", lambda *xs: pd.concat(xs), x, self.labelled())
            case 1:
                return call("isinstance({}, pd.Series)", lambda x: isinstance(x, pd.Series), x)
        return call("pd.isna({})", lambda x: pd.isna(x), x)

    def write_part(self, x, value):
        if self.chance(0.5):
            return set_item(x, self.mask(), value)
        return set_item(attribute(x, "iloc"), self.pick(index(0), index(slice(1, 3))), value)


class XarrayWriter(Writer):
    def spec(self, style):
        sizes = {"t": self.count, "y": 3, "z": 2}
        dims = self.pick("t", "ty", "ty", "ty", "yt", "y", "tyz", "zt")
        name, height = self.pick(None, "x", "x", "w"), self.pick(None, None, None, 2.0, 10.0)
        sizes = {dim: sizes[dim] for dim in dims}
        seed, gaps = self.rng.randrange(1000), self.chance(0.6)
        return seed, sizes, style, self.dtype(), gaps, name, self.attrs(), height

    def input(self, first):
        if not first and self.chance(0.15):
            shape = self.pick((3,), (self.count, 3))
            return recipe(numbers, self.rng.randrange(1000), shape, self.dtype(), True)
        style = None if self.chance(0.1) else self.style()
        if self.chance(0.2):
            first, second = (self.spec(style)[:-1] for _ in "pq")
            return recipe(dataset, (*first, None), (*second, None), self.attrs())
        return recipe(data_array, *self.spec(style))

    def dim(self, x):
        return self.rng.choice(sorted(x.sample.dims) or ["t"])

    def reduction(self, x, name):
        options = self.pick({}, {}, {"skipna": False}, {"keep_attrs": True})
        return method(x, name, *self.pick([], [constant(self.dim(x))]), **options)

    def rearranged(self, x):
        match self.rng.randrange(5):
            case 0:
                return method(x, "isel", **{self.dim(x): self.pick(0, slice(1, None))})
            case 1:
                return method(x, "shift", **{self.dim(x): 1})
            case 2:
                return method(x, self.pick("diff", "cumsum"), constant(self.dim(x)))
            case 3:
                return self.pick(method(x, "transpose"), method(x, "to_numpy"))
        return infix(x, "*", item(x, constant(self.dim(x))))

    def library_function(self, x):
        import xarray as xr

        y = self.labelled()
        match self.rng.randrange(4):
            case 0:
                return call("xr.concat([{}, {}], 't')", lambda *xs: xr.concat(xs, "t"), x, y)
            case 1:
                form = "isinstance({}, xr.DataArray)"
                return call(form, lambda x: isinstance(x, xr.DataArray), x)
        return call("xr.where({}, {}, {})", lambda *xs: xr.where(*xs), self.mask(), x, y)

    def write_part(self, x, value):
        if not is_table(x) and self.chance(0.4):
            return set_item(attribute(x, self.pick("values", "data")), index(...), constant(1))
        return set_item(x, constant({self.dim(x): self.pick(0, slice(1, 3))}), value)


class Program(NamedTuple):
    threshold: int
    inputs: dict[str, Callable]
    function: Callable
    text: str


KINDS = [*["compute"] * 5, "method", "method", "update", "write", "loop", "branch", "inspect"]


def generate(writer_class, seed):
    rng = random.Random(seed)
    large = rng.random() < 0.05
    threshold = 4096 if large else rng.choice([1, 1, 8])
    writer = writer_class(rng, rng.choice([1300, 4200] if large else [3, 5, 12]))
    inputs = {}
    for name in "abc"[: rng.randint(1, 3)]:
        twice = inputs and rng.random() < 0.1
        inputs[name] = variable("a", inputs["a"].sample) if twice else writer.input(not inputs)
        writer.scope[name] = variable(name, inputs[name].sample)
    block = sequence([writer.statement(rng.choice(KINDS)) for _ in range(rng.randint(1, 4))])
    *others, last = writer.scope
    body, returned = block.run, [last, *[name for name in others if rng.random() < 0.6]]

    def f(*args):
        env = dict(zip("abc", args, strict=False), notes=[])
        try:
            body(env)
            return [env[name] for name in returned], env["notes"]
        finally:
            env.clear()

    lines = [
        f"# seed {seed}, threshold {threshold}",
        *[f"{name} = {term.text}" for name, term in inputs.items()],
        f"def f({', '.join(inputs)}):",
        indent(block),
        f"    return [{', '.join(returned)}], notes",
    ]
    return Program(threshold, {k: term.run for k, term in inputs.items()}, f, "\n".join(lines))


def assert_identical(got, expected, where):
    import pandas as pd
    import xarray as xr

    try:
        if isinstance(expected, pd.Series | pd.DataFrame):
            name = "series" if isinstance(expected, pd.Series) else "frame"
            compare = getattr(pd.testing, f"assert_{name}_equal")
            compare(got, expected, check_exact=True, check_index_type=True)
            assert got.attrs == expected.attrs
        elif isinstance(expected, xr.DataArray | xr.Dataset):
            xr.testing.assert_identical(got, expected)
            for a, b in zip(variables(got), variables(expected), strict=True):
                assert (type(a.data), a.dtype, a.dims) == (type(b.data), b.dtype, b.dims)
        elif isinstance(expected, pd.api.extensions.ExtensionArray):
            pd.testing.assert_extension_array_equal(got, expected, check_exact=True)
        elif isinstance(expected, np.ndarray) and expected.dtype == object:
            assert repr(got.tolist()) == repr(expected.tolist())
        else:
            return False
    except AssertionError as error:
        raise AssertionError(f"{where}: {error}") from None
    return True


def variables(x):
    return x.variables.values() if hasattr(x, "data_vars") else [x.variable]


def outcome(function, args):
    try:
        return function(*args)
    except Exception as error:
        return error


def arguments(program):
    made = {}
    for name, make in program.inputs.items():
        made[name] = make(made)
    return list(made.values())


def check(program):
    fused, ours, theirs = po.fuse(program.function), arguments(program), arguments(program)
    for number in range(2):
        got, expected = outcome(fused, ours), outcome(program.function, theirs)
        assert_same(got, expected, f"call {number}: the outcome", special=assert_identical)
        assert_same(ours, theirs, f"call {number}: arguments", special=assert_identical)
        if not isinstance(expected, Exception):
            same = [[x is y for x in got[0] for y in ours]]
            same += [[x is y for x in expected[0] for y in theirs]]
            assert same[0] == same[1], f"call {number}: which results are arguments: {same}"


@pytest.mark.parametrize(
    ("writer_class", "count"), [(PandasWriter, 300), (XarrayWriter, 180)], ids=["pandas", "xarray"]
)
def test_random_programs_mean_what_they_mean_undecorated(writer_class, count):
    check_sample(functools.partial(generate, writer_class), check, count)
