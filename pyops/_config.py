"""What this installation is built from, and how it is set."""

import platform
from pathlib import Path

import numpy as np

from pyops import _runtime, _settings
from pyops._version import __version__
from pyops.cuda import _library


def show_config() -> None:
    """Print the versions, back ends and settings: what a bug report needs."""
    rows = {
        "pyops": f"{__version__}, in {Path(__file__).parent}",
        "Python": f"{platform.python_version()} on {platform.machine()}",
        "NumPy": np.__version__,
        "SLEEF": _runtime.SLEEF_VERSION,
        "compiler": _runtime.COMPILER,
        "back ends built": ", ".join(reversed(_runtime.BACKENDS)),
        "this CPU runs": ", ".join(_settings.cpu_capabilities()),
        "in use": _settings.cpu_capability(),
        "threads": _settings.get_num_threads(),
        "CUDA": _library.summary(),
    }
    for name, value in rows.items():
        print(f"{name:16} {value}")
