"""Lists, tables and other holders of plain values are read, and given back, exactly."""

import sys
import types

import numpy as np
import pytest
from plain_cases import (
    BIG,
    DATA,
    HIDDEN,
    READERS,
    SELECTORS,
    Wrapper,
    computed,
    host,
    kinds,
    labelled,
    lazy,
    library,
    not_refused,
    series,
)

import pyops as po


class Subclass(np.ndarray):
    pass


@kinds(
    {
        "subclass": lambda: DATA.view(Subclass),
        "recarray": lambda: DATA.view(np.recarray),
        "__array__": lambda: Wrapper(DATA, mask=None, unit=None),
        "list of scalars": lambda: list(DATA),
        "list of arrays": lambda: [np.array(value).view(Subclass) for value in DATA],
        "buffer": lambda: memoryview(DATA),
    },
    {
        "Series": lambda: series(DATA),
        "Series with a label named unit": lambda: series(DATA).rename({0: "unit", 1: "mask"}),
        "Index": lambda: library("pandas").Index(DATA),
        "whole Int64": lambda: series(DATA, "Int64"),
        "xarray": lambda: labelled(DATA).assign_attrs(units="m"),
        "Dask": lambda: lazy(np.copy),
        "astropy Column": lambda: library("astropy.table").Column(DATA),
        "Arrow": lambda: library("pyarrow").array(DATA),
        "polars": lambda: library("polars").Series(DATA),
        "tensor": lambda: library("torch").tensor(DATA),
        "Parameter": lambda: library("torch").nn.Parameter(library("torch").tensor(DATA), False),
    },
)
@pytest.mark.filterwarnings("ignore:__array_wrap__")  # PyTorch's
def test_plain_values_are_read(make):
    for name, function in (READERS | SELECTORS).items():
        found = np.asarray(computed(function(make())))
        np.testing.assert_array_equal(found, function(DATA), name)


def test_fields_named_mask_and_unit_are_values():
    records = np.rec.fromarrays([DATA, HIDDEN], names="unit,mask")
    assert po.gather(records, [2]).tolist() == [(7, True)]
    assert po.gather(records, [9], mode="fill", fill_value=records[1]).tolist() == [(2, False)]


@host
def test_a_dask_array_is_computed_once():
    calls = []
    x = lazy(lambda chunk: calls.append(1) or chunk, DATA[:0])
    sums = [computed(po.sum(each)) for each in (x, [x], labelled(x))]
    assert (sums, len(calls)) == ([14, 14, 14], 3)


@host
def test_tables():
    pd, pa, pl = map(library, ["pandas", "pyarrow", "polars"])
    for table in pd.DataFrame, pa.table, pl.DataFrame:
        wide = table({"a": np.uint64([BIG, 1]), "b": np.int64([-1, 2])})
        assert po.max(wide, axis=0).tolist() == [BIG, 2]
        assert po.nansum(table({"a": [1.5, None], "b": [1.0, 2.0]}), axis=0).tolist() == [1.5, 3]
    for x in (
        pd.DataFrame({"a": series([BIG, None], "Int64")}),
        pd.DataFrame({"a": series([1, None], "category"), "b": [1, 2]}),
        pa.table({"a": [BIG, None]}),
        pl.DataFrame({"a": [BIG, None], "b": [0.5, 1.0]}),
        pl.Series([[BIG, None]], dtype=pl.Array(pl.Int64, 2)),
        series([True, None], "boolean"),
    ):
        with pytest.raises(TypeError, match="x has missing values"):
            po.nanmax(x)


@host
def test_the_resolution_of_a_time_is_not_a_unit_to_lose():
    pd = library("pandas")
    for value, dtype in (pd.Timestamp("2021"), "M8[s]"), (pd.Timedelta("3s"), "m8[s]"):
        assert po.gather(np.zeros(1, dtype), 9, mode="fill", fill_value=value) == value


@host
def test_a_missing_float_is_nan():
    values = [1.0, None, 2.0]
    pa, pl = library("pyarrow"), library("polars")
    for x in series(values, "Float64"), pa.array(values), pl.Series(values):
        assert po.nanmean(x) == 1.5
        assert np.isnan(po.mean(x))


def test_lists_of_integers_never_pass_through_floats():
    assert po.max([2**63 + 1, 1]).item() == 2**63 + 1
    assert po.argmax([[2**63, 1], [2**63 + 1, True]]) == 2
    assert po.max(range(2**63 - 2, 2**63 + 2)).item() == 2**63 + 1
    assert po.gather([np.uint64([BIG]), np.int8([-1])], [1, 0]).tolist() == [[-1], [BIG]]
    assert po.clip([2**63 + 1, 1], 5).tolist() == [2**63 + 1, 5]
    assert po.interleave([2**63 + 1, 1], 0).tolist() == [2**63 + 1, 0, 1, 0]
    assert po.sum([2**63, -1, 0.5]).dtype == np.float64
    functions = {name: f for name, f in (READERS | SELECTORS).items() if "indices" not in name}
    assert not_refused(functions, [2**63, -1, 0, 0]) == []


def test_a_list_that_holds_itself_is_refused():
    x = []
    x += [x, x]
    with pytest.raises(ValueError, match="more than 64 levels"):
        po.sum(x)


def test_a_plain_list_costs_no_python_call_for_each_item():
    def calls(rows):
        x, events = [[0.5, 1]] * rows, []
        sys.setprofile(lambda *event: events.append(event))
        try:
            po.gather(x, 0)
        finally:
            sys.setprofile(None)
        return len(events)

    assert calls(10_000) < 1000


class Narrow:
    """An array of a library that keeps only 32 bits, as JAX does by default."""

    def __init__(self, array):
        self.array = np.asarray(array, f"{array.dtype.kind}{min(array.itemsize, 4)}")
        self.dtype = self.array.dtype
        self.__dlpack__ = self.array.__dlpack__
        self.__dlpack_device__ = self.array.__dlpack_device__

    def __array__(self, dtype=None, copy=None):
        return self.array

    def __array_namespace__(self):
        return types.SimpleNamespace(from_dlpack=Narrow)


def test_a_result_never_wraps_in_a_library_that_narrows_it():
    assert po.sum(Narrow(np.int32([2**30, 2**30 - 1]))).array == 2**31 - 1
    assert po.mean(Narrow(np.int32([0, 0, 1]))).array == np.float32(1 / 3)
    with pytest.raises(OverflowError, match=f"holds {2**31}.*jax_enable_x64"):
        po.sum(Narrow(np.int32([2**30, 2**30])))
    with np.errstate(over="ignore"), pytest.raises(OverflowError, match="float64 to float32"):
        po.dequantize(Narrow(np.int8([1])), 1e300, dtype="float64")


def test_anything_that_numpy_reads_by_item_is_opened():
    class Pair:
        def __init__(self, item):
            self.item = item

        def __len__(self):
            return 2

        def __getitem__(self, index):
            return [self.item, self.item][index]

    assert po.sum(Pair(np.arange(4))) == 12
    with pytest.raises(TypeError, match="mask"):
        po.sum(Pair(np.ma.masked_equal([1.0, 777], 777)))
