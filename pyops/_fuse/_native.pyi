from collections.abc import Callable, Sequence
from inspect import Parameter
from typing import Any

from pyops._fuse.dims import Declaration
from pyops._fuse.schedule import Schedule

MAX_PLANS: int

def kernels() -> list[tuple[str, str]]: ...
def report(errors: list[Any]) -> None: ...
def key_of(inputs: tuple[Any, ...]) -> bytes: ...
def labels(inputs: tuple[Any, ...]) -> list[tuple[int, ...]]: ...

class Plan:
    source: Schedule
    def __init__(self, source: Schedule, frugal: Callable[[], Plan] | None) -> None: ...
    def for_sizes(self, inputs: tuple[Any, ...]) -> Plan: ...
    def holds_for(self, inputs: tuple[Any, ...]) -> bool: ...
    def run(
        self,
        inputs: tuple[Any, ...],
        outs: tuple[Any, ...] | None,
        in_place: bool,
        errors: list[Any],
        log: list[Any] | None,
    ) -> list[Any]: ...

class Plans:
    cache: dict[Any, Plan]
    def keep(self, key: Any, plan: Plan) -> None: ...

class Caller:
    def _enable(
        self,
        plans: Plans,
        parameters: Sequence[Parameter],
        captured: tuple[Any, ...],
        several: bool,
        declared: Sequence[Declaration],
    ) -> None: ...
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any: ...
