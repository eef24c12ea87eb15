"""Sample sizes. Emulated rows run the same tests on less data."""

import os

SCALE = float(os.environ.get("PYOPS_TEST_SCALE", "1"))


def scaled(count):
    return max(1, round(count * SCALE))
