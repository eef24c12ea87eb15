"""What a function's code says about the things that it can reach, and about what it needs."""

import collections
import dis
import functools
import inspect
import itertools
import sys
from collections.abc import Iterator
from types import CodeType
from typing import Any, NamedTuple

# Their code keeps no array of the program's in a global, and asks for one through np.asarray.
LIBRARIES = frozenset({*sys.stdlib_module_names, "numpy", "scipy", "pyops"})
# These keep what claims to be an ndarray as it is, and later hand it to compiled code.
HOLDERS = frozenset({"pandas", "xarray", "dask", "torch"})
SCIPY_HOLDERS = frozenset({"integrate", "interpolate", "optimize", "sparse"})
# With an object of these, a function may wait for another thread, or write through an address.
UNFORESEEABLE = frozenset(
    "_ctypes _queue _thread asyncio concurrent ctypes multiprocessing queue threading".split()
)

SIZED = (list, tuple, dict, set, frozenset, collections.deque)

# Functions of the LIBRARIES whose compiled code treats anything but a real ndarray differently.
NEED_ARRAYS = frozenset({"shuffle", "permuted", "resize"})
_FILL_OUT = frozenset(
    "argmax argmin cdist choose compress cumprod cumsum dot pdist random round "
    "standard_exponential standard_gamma standard_normal take trace".split()
)
_ANY_ATTRIBUTE = frozenset({"getattr", "vars", "__dict__", "attrgetter", "methodcaller"})
_ANY_GLOBAL = frozenset({"globals", "eval", "exec", "__import__", "import_module", "_getframe"})
_GLOBAL_LOADS = ("LOAD_GLOBAL", "LOAD_NAME")
_LOCAL_LOADS = ("LOAD_FAST", "LOAD_DEREF")
_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
_CONVERSIONS = frozenset({"array", "asanyarray", "asarray", "ascontiguousarray", "require"})
_RUNS_LATER = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR

_MAKERS = frozenset({"__init__", "__new__", "__post_init__"})
_DESCRIPTIVE = frozenset(
    "__annotations__ __dataclass_fields__ __dataclass_params__ __dict__ __doc__ __module__ "
    "__orig_bases__ __repr__ __weakref__".split()
)
_MOST_CODES = 4096


class Facts(NamedTuple):
    """Of one function, with those that are defined in it."""

    globals: tuple[str, ...]
    imports: tuple[str, ...]
    attributes: tuple[str, ...]
    compared: tuple[str, ...]  # the globals and closure variables on the right of `is`
    # The globals and closure variables that are used other than by calling them, each with the last
    # attribute that is taken of it there, or "".
    passed: frozenset[tuple[str, str]]
    defines: bool  # a function or a class
    any_attribute: bool
    any_global: bool
    writes_globals: bool  # or the variables of an enclosing function
    needs_arrays: str | None  # why it cannot be given a stand-in for an array
    needs_objects: str | None  # why it cannot be given any


# By id, since hashing a code object reads all of it.
_known: dict[int, tuple[CodeType, Facts]] = {}


def library_of(module_name: object) -> str:
    return str(module_name).partition(".")[0]


def of(code: CodeType) -> Facts:
    entry = _known.get(id(code))
    if entry is None:
        if len(_known) >= _MOST_CODES:
            _known.clear()
        entry = _known[id(code)] = code, _read(code)
    return entry[1]


def _nested(code: CodeType) -> list[CodeType]:
    inner = [_nested(x) for x in code.co_consts if isinstance(x, CodeType)]
    return [code, *itertools.chain.from_iterable(inner)]


def _read(code: CodeType) -> Facts:
    names: dict[str, None] = {}
    loaded: dict[str, None] = {}
    imports: dict[str, None] = {}
    compared: dict[str, None] = {}
    passed: set[tuple[str, str]] = set()
    keywords: set[object] = set()
    needed = []
    asks_type = writes_globals = False
    for part in _nested(code):
        names |= dict.fromkeys(part.co_names)
        keywords.update(x for row in part.co_consts if isinstance(row, tuple) for x in row)
        steps = list(dis.get_instructions(part))
        passed.update(_passed(steps))
        writes_globals |= any(_writes_outside(step, code) for step in steps)
        for i, (this, following) in enumerate(itertools.pairwise(steps)):
            if this.opname in _GLOBAL_LOADS:
                loaded[this.argval] = None
                asks_type |= this.argval == "type" and following.argval not in ("self", "cls")
            elif this.opname == "IMPORT_NAME":
                imports |= dict.fromkeys([this.argval, library_of(this.argval)])
            if this.argval == "ndarray" and following.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                needed.append("a method of np.ndarray itself")
            if following.opname == "IS_OP" and not part.co_name.startswith("__"):
                if this.opname in (*_GLOBAL_LOADS, "LOAD_DEREF"):
                    compared[this.argval] = None
                if _may_meet_an_alias(steps, i) or (
                    this.opname.startswith(_LOCAL_LOADS)
                    and _CONVERSIONS.intersection(part.co_names)
                ):
                    needed.append("`is` on what may be an array")
    needed += sorted(NEED_ARRAYS.intersection(names))
    if "output" in keywords or ("out" in keywords and not _FILL_OUT.isdisjoint(names)):
        needed.append("compiled code to fill an array")
    return Facts(
        tuple(loaded),
        tuple(imports),
        tuple(names),
        tuple(compared),
        frozenset(passed),
        any(part.co_name not in _COMPREHENSIONS for part in _nested(code)[1:]),
        not _ANY_ATTRIBUTE.isdisjoint(names),
        not _ANY_GLOBAL.isdisjoint(names) or {"sys", "modules"} <= names.keys(),
        writes_globals,
        f"{code.co_name} uses {needed[0]}" if needed else None,
        f"{code.co_name} calls type()" if asks_type else None,
    )


def _passed(steps: list[dis.Instruction]) -> Iterator[tuple[str, str]]:
    """A callee comes with a null, or as a method. Python 3.13 moved the null to after it."""
    steps = [step for step in steps if step.opname != "EXTENDED_ARG"]
    for first, root in enumerate(steps):
        if root.opname not in (*_GLOBAL_LOADS, "LOAD_DEREF"):
            continue
        last = first
        while steps[last + 1].opname in ("LOAD_ATTR", "LOAD_METHOD"):
            last += 1
        beside = steps[last + 1 if sys.version_info >= (3, 13) else first - 1]
        is_called = (
            beside.opname == "PUSH_NULL"
            or steps[last].opname == "LOAD_METHOD"
            or any(" + " in step.argrepr for step in (root, steps[last]))  # as in "NULL + name"
        )
        if not is_called:
            yield root.argval, steps[last].argval if last > first else ""


def _writes_outside(step: dis.Instruction, code: CodeType) -> bool:
    if step.opname in ("STORE_DEREF", "DELETE_DEREF"):
        return step.argval in code.co_freevars
    return step.opname in ("STORE_GLOBAL", "DELETE_GLOBAL")


def _may_meet_an_alias(steps: list[dis.Instruction], last: int) -> bool:
    """For `x is self.u` and `self.u is x`, where `steps[last]` loads the right side.

    One array that is passed twice has one stand-in, so `x is y` needs no care.
    """
    if steps[last].opname.startswith(_LOCAL_LOADS):
        last -= 1
    if steps[last].opname != "LOAD_ATTR" or steps[last].argval in ("dtype", "__class__"):
        return False
    while steps[last].opname == "LOAD_ATTR":
        last -= 1
    return steps[last].opname not in _GLOBAL_LOADS  # as in `np.float32` or `Mode.FAST`


def value_of(name: str, function: Any) -> Any:
    """Of a closure variable or a global. None if it has none."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    try:
        return cells[name].cell_contents if name in cells else function.__globals__.get(name)
    except ValueError:
        return None


def runs_later(function: object) -> bool:
    """Whether a call only makes a generator or a coroutine."""
    return bool(getattr(getattr(function, "__code__", None), "co_flags", 0) & _RUNS_LATER)


@functools.lru_cache(maxsize=_MOST_CODES)
def is_implicit(name: object, may_be_called: bool) -> bool:
    """Whether Python may use this attribute of a class where no code names it."""
    if not (isinstance(name, str) and name.startswith("__") and name.endswith("__")):
        return False
    return name not in _DESCRIPTIVE and (may_be_called or name not in _MAKERS)
