"""Random expressions over the values in a scope.

They use only operations whose bits pyops and NumPy share:
- the zero that a minimum or maximum picks may have either sign, so 0 is added to it;
- a float is made small before it becomes an integer, as other casts differ by machine;
- floats are summed where that is exact, or else the sum is only reported, as `rough`;
- complex numbers are not multiplied, divided or ordered.
"""

import math
import operator

import numpy as np
from fuse_inputs import DTYPES, NUMPY_SCALARS, SCALARS
from fuse_terms import (
    Term,
    attribute,
    call,
    constant,
    index,
    infix,
    item,
    method,
    numpy,
)
from fuse_worlds import read_gain

UFUNCS = {
    "+": "add",
    "-": "subtract",
    "*": "multiply",
    "/": "divide",
    "//": "floor_divide",
    "%": "remainder",
    "&": "bitwise_and",
    "|": "bitwise_or",
    "^": "bitwise_xor",
    "<<": "left_shift",
    ">>": "right_shift",
    "<": "less",
    "<=": "less_equal",
    ">": "greater",
    ">=": "greater_equal",
    "==": "equal",
    "!=": "not_equal",
}
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
UNARY = ["negative", "positive", "abs", "square", "sqrt", "floor", "ceil", "trunc", "rint", "sign"]
UNARY += ["isnan", "isinf", "isfinite", "logical_not", "conj"]


def kind(term):
    return np.asarray(term.sample).dtype.kind


def broadcasts_to(shape, target):
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(n in (1, m) for n, m in pairs)


def unsigned_zero(x):
    return infix(x, "+", constant(0)) if kind(x) == "f" else x


def small(x):
    return numpy("where", infix(numpy("abs", x), "<", constant(100)), x, constant(0))


def real(x):
    return numpy("real", x) if kind(x) == "c" else x


def summable(x):
    """Values whose sums and products are the same in any order."""
    if kind(x) in "biu":
        return x
    return numpy("floor", method(small(real(x)), "astype", constant("f8")))


def castable(x, dtype):
    if dtype.kind not in "iu" or kind(x) in "biu":
        return x
    return small(numpy("abs", real(x)) if dtype.kind == "u" else real(x))


class ExpressionWriter:
    def __init__(self, rng, shape):
        self.rng, self.shape = rng, shape
        self.scope = {}
        self.strict = False  # inside an errstate that raises

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *choices):
        return self.rng.choice(choices)

    def weighted(self, weights):
        return self.rng.choices(list(weights), list(weights.values()))[0]

    # Operands

    def name(self):
        """A value in scope, more often a recent one."""
        terms = list(self.scope.values())
        return self.rng.choice(terms[-2:] if self.chance(0.4) else terms)

    def target(self):
        x = self.name()
        return self.view_of(x) if self.chance(0.3) else x

    def axis(self, x):
        return self.rng.randrange(-x.sample.ndim, x.sample.ndim) if x.sample.ndim else None

    def window(self, shape):
        whole, ends = slice(None), [slice(1, None), slice(None, -1), slice(1, -1)]
        steps = [slice(None, None, -1), slice(None, None, 2), slice(-2, None, -2)]
        choices = [whole, whole, whole, *ends, *ends, *steps, slice(2, 3), 0, -1]
        return index(*[self.rng.choice(choices) for _ in shape] or [...])

    def cut(self, x, shape):
        """A view of `x` with that shape, at any offset and in either direction."""
        parts = []
        for have, want in zip(x.sample.shape, shape, strict=True):
            start = self.rng.randint(0, have - want)
            backwards = want and self.chance(0.2)
            reverse = slice(start + want - 1, start - 1 if start else None, -1)
            parts.append(reverse if backwards else slice(start, start + want))
        return item(x, index(*parts))

    def array_for(self, shape, prefer=None):
        """A value that broadcasts to `shape`."""
        for x in (prefer or self.name(), self.name(), self.name()):
            have = x.sample.shape
            fits = broadcasts_to(have, shape)
            covers = shape and len(have) == len(shape) and all(map(operator.ge, have, shape))
            if covers and (not fits or self.chance(0.15)):
                return self.cut(x, shape)
            if fits:
                return x
        return constant(self.rng.choice(NUMPY_SCALARS))

    def operand(self, shape, depth=0, prefer=None):
        if self.chance(0.25):
            if self.chance(0.1):
                return Term("GAIN", read_gain, 1.5)
            return constant(1 - 2j if self.chance(0.03) else self.rng.choice(SCALARS))
        return self.expression(self.array_for(shape, prefer), depth, shape)

    def mask(self, shape):
        x = real(self.array_for(shape))
        if kind(x) == "b":
            return x
        return infix(x, self.rng.choice(COMPARISONS), real(self.operand(shape)))

    # Expressions

    def expression(self, x, depth, shape=None):
        shape = x.sample.shape if shape is None else shape
        for _ in range(depth):
            step = self.pick(*[self.binary] * 6, self.unary, self.unary, self.select, self.convert)
            if self.strict:
                step = self.binary if self.chance(0.8) else lambda x, _: numpy("sqrt", real(x))
            x = step(x, shape)
        return x

    def symbol(self, x, y):
        kinds = {kind(x), kind(y)}
        if "c" in kinds:
            return self.pick("+", "-")
        if kinds == {"b"}:
            return self.pick("&", "|", "^", "+", "*")
        if "f" in kinds or self.chance(0.6):
            return self.pick("+", "-", "*", "+", "-", "*", "/")
        return self.pick("//", "%", "&", "|", "^", "<<", ">>")

    def binary(self, x, shape):
        y = self.operand(shape, self.pick(0, 0, 0, 1))
        if self.strict:
            x, y = real(x), real(y)
        symbol = self.symbol(x, y)
        if self.chance(0.1):
            symbol = self.pick("==", "!=") if "c" in kind(x) + kind(y) else self.pick(*COMPARISONS)
        # Python's complex takes a float64 for its own float, and gives no NumPy value.
        if self.chance(0.4) and kind(y) != "c":
            x, y = y, x
        return numpy(UFUNCS[symbol], x, y) if self.chance(0.2) else infix(x, symbol, y)

    def unary(self, x, shape):
        if kind(x) == "c":
            return numpy(self.pick("negative", "conj", "real", "imag"), x)
        if kind(x) != "f" and self.chance(0.4):
            return call("(~{})", operator.invert, x)
        if x.sample.ndim and self.chance(0.15):
            return infix(x, "**", constant(2))
        if self.chance(0.25):
            return call(*self.pick(("(-{})", operator.neg), ("abs({})", abs)), x)
        return numpy(self.rng.choice(UNARY), x)

    def select(self, x, shape):
        y = self.operand(shape)
        match self.rng.randrange(5):
            case 0 | 1:
                return numpy("where", self.mask(shape), *self.pick((x, y), (y, x)))
            case 2:
                name = self.pick("minimum", "maximum", "fmin", "fmax")
                return unsigned_zero(numpy(name, real(x), real(y)))
            case 3:
                top = self.pick(constant(None), constant(5), real(self.operand(shape)))
                if self.chance(0.5):
                    return unsigned_zero(method(real(x), "clip", real(y), top))
                return unsigned_zero(numpy("clip", real(x), real(y), top))
        return numpy(self.pick("logical_and", "logical_or", "logical_xor"), x, y)

    def convert(self, x, shape):
        if self.chance(0.3):
            return method(x, "copy", order=self.pick("C", "F", "K"))
        dtype = self.weighted(DTYPES)
        return method(
            castable(x, np.dtype(dtype)), "astype", constant(dtype), copy=self.chance(0.7)
        )

    def view_of(self, x):
        shape = x.sample.shape
        match self.rng.randrange(12):
            case 0 if len(shape) < 4:
                return item(x, self.pick(index(None), index(..., None), index(...)))
            case 1:
                return attribute(x, "T")
            case 2 if shape:
                return method(x, "swapaxes", constant(self.axis(x)), constant(self.axis(x)))
            case 3:
                new = self.pick((-1,), shape[::-1], (1, -1), (*shape[:1], -1), (-1, *shape[-1:]))
                return method(x, "reshape", constant(new), order=self.pick("C", "C", "F"))
            case 4:
                return method(x, self.pick("ravel", "ravel", "flatten", "squeeze", "view"))
            case 5:
                return attribute(x, self.pick("real", "imag") if kind(x) == "c" else "real")
            case 6 if self.chance(0.3) and x.sample.size <= math.prod(self.shape):
                return numpy("broadcast_to", x, constant((2, *shape)))
            case 7 if shape:
                return numpy("flip", x, axis=self.axis(x))
        return item(x, self.window(shape))

    def reduction(self, x):
        options = {"axis": self.pick(None, self.axis(x), self.axis(x))}
        if self.chance(0.4):
            options["keepdims"] = True
        name = self.pick("sum", "sum", "max", "min", "argmax", "argmin", "any", "all")
        if name == "sum" and x.sample.ndim > 2 and self.chance(0.3):
            options["axis"] = self.pick((0, 1), (0, -1), (1, 2))
        x = summable(x) if name == "sum" else real(x)
        reduced = method(x, name, **options) if self.chance(0.6) else numpy(name, x, **options)
        return unsigned_zero(reduced)
