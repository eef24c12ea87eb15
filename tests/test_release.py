"""The checks of `make dist` can fail, and this build has no need that a wheel must not have."""

import subprocess
from pathlib import Path

import pytest

from pyops._core import _native
from tools.matrix.system import MatrixError, run
from tools.release import build, check

pytestmark = pytest.mark.host


def needs_of(library):
    return build.outside_needs(run("readelf", "--wide", "--dynamic", "--dyn-syms", library))


@pytest.mark.parametrize(
    ("code", "flags", "need"),
    [
        ('extern "C" int PyErr_Occurred(); int f() { return PyErr_Occurred(); }', [], None),
        ("int f() { return 0; }", ["-Wl,-rpath,$ORIGIN/../lib"], None),
        ("int f() { return 0; }", ["-Wl,-rpath,$ORIGIN:/opt/lib"], "/opt/lib"),
        ("int* f() { return new int; }", [], "libstdc++.so.6"),
        ('extern "C" int too_new(); int f() { return too_new(); }', [], "too_new"),
    ],
)
def test_a_need_outside_glibc_python_and_the_wheel_is_found(tmp_path, code, flags, need):
    command = ["c++", "-shared", "-fPIC", "-Wl,--as-needed", "-xc++", "-", *flags]
    subprocess.run([*command, "-o", tmp_path / "library.so"], input=code, text=True, check=True)
    assert needs_of(tmp_path / "library.so")[:1] == ([need] if need else [])


def test_the_kernels_load_no_cpp_runtime():
    """See Note [No C++ runtime]."""
    assert needs_of(Path(_native.__file__).parents[1] / "lib/libpyops_simd.so") == []


def test_another_back_end_or_glibc_fails_the_check():
    assert check.expect("neon glibc 2.17 NumPy 2.2.6", "neon glibc 2.17 ")
    for output in ("scalar glibc 2.17 NumPy 2.2.6", "neon glibc 2.36 NumPy 2.2.6"):
        with pytest.raises(MatrixError, match="expected"):
            check.expect(output, "neon glibc 2.17 ")


def test_a_step_says_what_has_not_been_built(tmp_path, monkeypatch):
    monkeypatch.setattr(build, "DIST", tmp_path)
    with pytest.raises(MatrixError, match="run the step `build`"):
        build.built(build.SDISTS)
