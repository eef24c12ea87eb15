"""NumPy's own installed tests of ufunc math, run under accelerate()."""

import pytest
from installed_suite import failures

import pyops as po

MODULES = ["test_umath", "test_umath_accuracy", "test_umath_complex", "test_half", "test_ufunc"]

# Where NumPy has AVX-512, fewer of its loops are replaced.
HELD_TO_AVX2 = {
    "PYOPS_CPU_CAPABILITY": "avx2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}
SETTINGS = [{}, HELD_TO_AVX2] if "avx512" in po.cpu_capabilities() else [{}]


@pytest.mark.host
@pytest.mark.parametrize("variables", SETTINGS, ids=lambda held: "avx2" if held else "default")
def test_numpys_tests_pass_under_accelerate(tmp_path, variables):
    selection = ["-m", "not slow", *(f"numpy._core.tests.{name}" for name in MODULES)]
    assert failures(tmp_path, "numpy.sin", selection, 4000, variables) == {}
