from collections.abc import Callable

import numpy as np

def add_loops(ufunc: np.ufunc, loops: dict[str, int], test: Callable[[int, int], bool]) -> None: ...
