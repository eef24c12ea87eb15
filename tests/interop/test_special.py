"""`pyops.special` stands in for `scipy.special`."""

import inspect
import itertools
import pickle
import subprocess
import sys

import numpy as np
import pytest

import pyops as po
from pyops import special

REDUCTIONS = ["logsumexp", "softmax", "log_softmax"]
UFUNCS = sorted(set(special.__all__) - set(REDUCTIONS))
X = np.random.default_rng(0).standard_normal((3, 4, 5))


def test_the_names():
    names = """gamma digamma psi gammaln betaln ndtr log_ndtr ndtri erfcx erfcinv erf erfc erfinv
    logit log_expit expit softplus xlogy xlog1py entr rel_entr exprel i0 i0e i1 i1e""".split()
    public = [name for name in dir(special) if not name.startswith("_")]
    assert public == special.__all__ == sorted(names + REDUCTIONS)
    assert all(getattr(special, name) is getattr(po, name) for name in names)


@pytest.mark.parametrize("name", special.__all__)
def test_each_pickles_by_name_and_refuses_complex_numbers(name):
    function = getattr(special, name)
    assert pickle.loads(pickle.dumps(function)) is function
    with pytest.raises(TypeError):
        function(*[np.array([1j])] * getattr(function, "nin", 1))


@pytest.mark.host
def test_it_is_an_attribute_and_nothing_imports_scipy():
    code = """if True:
        import sys, pyops
        assert "special" in dir(pyops)
        with pyops.accelerate():
            assert pyops.special.logsumexp([0.0], b=[1]) == pyops.special.erf(0) == 0
        assert "scipy" not in sys.modules
    """
    subprocess.run([sys.executable, "-P", "-c", code], check=True)


def test_reductions_take_the_whole_array_by_default():
    total = np.exp(X).sum()
    np.testing.assert_allclose(special.logsumexp(X), np.log(total), 1e-14, strict=True)
    np.testing.assert_allclose(special.softmax(X), np.exp(X) / total, 1e-14, strict=True)
    np.testing.assert_allclose(special.log_softmax(X), X - np.log(total), 1e-14, strict=True)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions_in_a_fused_function(name, fusing):
    def function(x):
        return getattr(special, name)(x * 2, 1) + 1

    for x in (X, np.where(X > 2, np.inf, X)):
        np.testing.assert_array_equal(po.fuse(function)(x), function(x), strict=True)


@pytest.mark.host
@pytest.mark.parametrize("name", UFUNCS)
def test_ufuncs_give_scipys_values(name):
    from scipy import special as theirs

    ufunc = getattr(special, name)
    operands = np.random.default_rng(1).uniform(0.01, 0.99, (ufunc.nin, 50))
    np.testing.assert_allclose(ufunc(*operands), getattr(theirs, name)(*operands), 1e-13, 1e-15)


@pytest.mark.host
@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions_have_scipys_arguments_and_results(name):
    from scipy import special as theirs

    functions = getattr(special, name), getattr(theirs, name)
    ours, scipys = (inspect.signature(function).parameters.values() for function in functions)
    assert [(p.name, p.kind, p.default) for p in ours] == [
        (p.name, p.kind, p.default) for p in scipys
    ]
    triples = np.array([*itertools.product([-np.inf, -1, 0, 900, np.inf, np.nan], repeat=3)])
    calls = [(X,), (X, 1), (X, (0, -1)), (X.astype("f"), 0), ([1, 2],), (3,), (triples, 1)]
    if name == "logsumexp":
        for flags in itertools.product([False, True], repeat=2):
            calls += [(X, 1, X[0], *flags), (2.0, None, -3, *flags), ([], None, None, *flags)]
            calls += [(triples, 1, None, *flags), (triples.clip(max=[9, 9, np.inf]), 1, -2, *flags)]
    for arguments in calls:
        with np.errstate(all="ignore"):
            found, expected = (function(*arguments) for function in functions)
        assert type(found) is type(expected)
        rtol = 100 * np.finfo(np.asarray(expected).dtype).eps
        np.testing.assert_allclose(found, expected, rtol, rtol, strict=True)


@pytest.mark.host
def test_log_softmax_of_a_tensor_that_holds_infinity():
    import torch

    result = special.log_softmax(torch.tensor([[1, np.inf], [-np.inf, 2]], dtype=torch.bfloat16), 1)
    assert isinstance(result, torch.Tensor)
    np.testing.assert_array_equal(result, [[-np.inf, np.nan], [-np.inf, 0]])
