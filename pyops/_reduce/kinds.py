"""What each reduction does, as fields for the other modules to ask."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Reduction:
    code: int  # its pyops_reduce_kind
    searches: bool = False  # It picks an element, and keeps its type.
    positions: bool = False  # It gives where that element is.
    both_ends: bool = False  # A second result takes the maximum.
    adds: bool = False  # It is a plain sum, or a mean, and takes complex numbers too.
    divides: bool = False
    spreads: bool = False  # It is a variance, or the root of one, and takes complex numbers too.
    takes_root: bool = False
    each_element: bool = False  # The result has the input's shape.
    skips_nan: bool = False
    of_nothing: float = float("nan")  # the result for an empty slice, unless it searches


REDUCTIONS = {
    "min": Reduction(0, searches=True),
    "max": Reduction(1, searches=True),
    "minmax": Reduction(2, searches=True, both_ends=True),
    "argmin": Reduction(3, searches=True, positions=True),
    "argmax": Reduction(4, searches=True, positions=True),
    "sum": Reduction(5, adds=True, of_nothing=0),
    "mean": Reduction(6, adds=True, divides=True),
    "logsumexp": Reduction(7, of_nothing=-float("inf")),
    "softmax": Reduction(8, each_element=True),
    "log_softmax": Reduction(9, each_element=True),
    "var": Reduction(16, spreads=True),
    "std": Reduction(16, spreads=True, takes_root=True),
}
REDUCTIONS |= {
    f"nan{name}": replace(REDUCTIONS[name], skips_nan=True)
    for name in ("min", "max", "argmin", "argmax", "sum", "mean", "var", "std")
}
