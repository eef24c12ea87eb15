"""Running a random program, with its own arguments, globals, closure and attributes."""

import random
from types import SimpleNamespace

from fuse_inputs import values

import pyops as po

# The globals that programs read and write. A world puts its own here for the length of a call.
TABLE = None
GAIN = None


def read_table(env):
    return TABLE


def read_gain(env):
    return GAIN


def rebind_table(env, value):
    global TABLE
    TABLE = value


# The places, other than its variables, where a function finds an array.
PLACES = {
    "TABLE": (read_table, rebind_table),
    "enclosed": (lambda env: env["enclosed"](), None),
    "box.field": (lambda env: env["box"].field, lambda env, x: setattr(env["box"], "field", x)),
    "pair[0]": (lambda env: env["pair"][0], None),
    "pair[1][0]": (lambda env: env["pair"][1][0], None),
    "named['x']": (lambda env: env["named"]["x"], lambda env, x: env["named"].update(x=x)),
}


def as_function(body, result, enclosed, fused):
    def f(a, b=None, c=None, *, pair, named, box):
        env = {"a": a, "b": b, "c": c, "pair": pair, "named": named, "box": box, "fused": fused}
        env |= {"enclosed": lambda: enclosed, "kept": box.kept, "notes": [], "rough": []}
        del a, b, c
        try:
            body(env)
            return {"values": result(env), "notes": env["notes"], "rough": env["rough"]}
        finally:
            env.clear()

    return po.fuse(f) if fused else f


class World:
    """A program's function, with its own copy of everything that the function can reach."""

    def __init__(self, program, fused):
        self.arrays = {}
        for name, recipe in program.inputs.items():
            self.arrays[name] = recipe(self.arrays)
        get = self.arrays.get
        self.args = [x for name, x in self.arrays.items() if name not in PLACES]
        self.pair = (get("pair[0]"), (get("pair[1][0]"), "text"))
        self.named = {"x": get("named['x']"), "option": 2}
        self.box = SimpleNamespace(field=get("box.field"), kept=[])
        self.table, self.gain = get("TABLE"), 1.5
        self.function = as_function(program.body, program.result, get("enclosed"), fused)

    def call(self):
        """What the function returns, or the exception that it raises."""
        global TABLE, GAIN
        TABLE, GAIN = self.table, self.gain
        try:
            return self.function(*self.args, pair=self.pair, named=self.named, box=self.box)
        except Exception as error:
            return error
        finally:
            self.table, TABLE = TABLE, None

    def stored(self):
        """The places where the function can leave a value behind."""
        places = {"TABLE": self.table, "box.field": self.box.field, "named['x']": self.named["x"]}
        kept = self.box.kept[:3] + self.box.kept[3:][-3:]  # A loop can keep thousands.
        return places | {f"kept[{i}]": x for i, x in enumerate(kept)}

    def change(self, seed):
        """What a caller might do between calls: refill arrays, and rebind globals."""
        rng = random.Random(seed)
        for x in self.arrays.values():
            if x.flags.writeable and rng.random() < 0.5:
                x[...] = values(x.dtype.str[1:], x.shape, rng.randrange(20_000))
        if self.table is not None and rng.random() < 0.3:
            self.table = values(self.table.dtype.str[1:], self.table.shape, 0).copy()
        self.gain = rng.choice([1.5, -0.25, 0.0, 7.0])
