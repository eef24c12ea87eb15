"""SciPy's own installed tests of the functions in `pyops.special`, run under accelerate()."""

import pytest
from installed_suite import failures

MODULES = "basic data digamma erfinv gamma logit ndtr sf_error spfun_stats".split()
# Parts of the names of tests, and of their modules and classes.
WANTED = "erf gamma psi beta ndtr logit xlog entr exprel i0 i1 sf_error".split()
UNWANTED = "gammainc betainc ibeta factorial".split()


@pytest.mark.host
def test_scipys_tests_pass_under_accelerate(tmp_path):
    names = f"({' or '.join(WANTED)}) and not ({' or '.join(UNWANTED)})"
    selection = ["-k", names, *(f"scipy.special.tests.test_{name}" for name in MODULES)]
    assert failures(tmp_path, "scipy.special.erf", selection, 150, {}) == {}
