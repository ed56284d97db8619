"""Files, and tables through Arrow."""

import ndops
import numpy as np
import pytest
from numpy.testing import assert_array_equal

X = np.arange(6, dtype="f4").reshape(2, 3)


def test_numpy_reads_what_is_saved_and_the_reverse(tmp_path, device):
    ndops.save_npy(tmp_path / "x.npy", ndops.asarray(X, device=device).T)
    assert_array_equal(np.load(tmp_path / "x.npy"), X.T, strict=True)
    assert ndops.load_npy(str(tmp_path / "x.npy")).tolist() == X.T.tolist()
    ndops.save_npz(tmp_path / "x.npz", {"x": X, "list": [1, 2]}, compressed=True)
    assert np.load(tmp_path / "x.npz")["list"].tolist() == [1, 2]
    assert {name: x.tolist() for name, x in ndops.load_npz(tmp_path / "x.npz", names=["x"]).items()} == {
        "x": X.tolist()
    }


def test_safetensors_keep_bfloat16_and_metadata(tmp_path):
    path = tmp_path / "x.safetensors"
    ndops.save_safetensors(path, {"x": ndops.cast(X, "bfloat16")}, metadata={"step": "7"})
    loaded = ndops.load_safetensors(path)["x"]
    assert (loaded.dtype, loaded.tolist()) == ("bfloat16", X.tolist())
    assert ndops.load_safetensors_metadata(path) == {"step": "7"}


def test_a_table_comes_from_arrow_and_goes_back():
    pa = pytest.importorskip("pyarrow")
    city = pa.array(["Oslo", None, "Lima"]).dictionary_encode()
    batch = pa.table({"city": city, "count": [1, None, 3], "items": [[1.5], [], [2.5, 3.5]]})
    table, labels = pa.concat_tables([batch, batch[1:]]), {}
    columns = ndops.from_arrow(table, labels=labels)
    assert (columns["city"].tolist(), labels) == ([0, -1, 1, -1, 1], {"city": ["Oslo", "Lima"]})
    assert ndops.ragged_reduce(columns["items"], columns["items.offsets"]).tolist() == [1.5, 0, 6, 0, 6]
    assert pa.table(ndops.to_arrow(columns, labels=labels)).to_pydict() == table.to_pydict()
    with pytest.raises(ndops.DTypeError, match="name"):
        ndops.from_arrow(pa.table({"name": ["a"]}))


def test_a_column_of_arrows_is_shared_and_then_released():
    pa = pytest.importorskip("pyarrow")
    before = pa.total_allocated_bytes()
    column = ndops.from_arrow(pa.table({"x": list(range(1000))}))["x"]
    assert pa.total_allocated_bytes() >= before + 8000
    assert column.sum().item() == 499500
    del column
    assert pa.total_allocated_bytes() == before
