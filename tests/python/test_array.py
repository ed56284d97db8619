"""NDArray's operators, subscripts and methods, beside NumPy's."""

import contextlib
import copy
import operator
import random

import ndops
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

A, B = np.array([[7, 2, 5], [1, 9, 4]]), np.array([2, 1, 3])
ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"]


@pytest.mark.parametrize("name", [*ARITHMETIC, "eq", "ne", "lt", "le", "gt", "ge"])
@pytest.mark.parametrize("other", [B, B.tolist(), 3, np.int32(3)], ids=type)
def test_an_operator_takes_either_order(name, other, device):
    op, a = getattr(operator, f"__{name}__"), ndops.asarray(A, device=device)
    for result, wanted in (op(a, other), op(A, other)), (op(other, a), op(other, A)):
        assert (type(result), result.device) == (ndops.NDArray, device)
        assert_allclose(np.asarray(result), wanted, rtol=1e-12, strict=True)


@pytest.mark.parametrize("name", [*ARITHMETIC, "matmul"])
def test_an_operator_in_place_writes_its_left_operand(name, device):
    op, dtype = getattr(operator, f"__i{name}__"), float if name in ("truediv", "matmul") else int
    other = np.outer(B, B * 1.0) if name == "matmul" else B
    lent, plain, wanted = A.astype(dtype), A.astype(dtype), op(A.astype(dtype), other)
    a = ndops.asarray(lent)
    assert op(a, other) is a
    assert op(plain, ndops.asarray(other, device=device)) is plain
    assert_array_equal(lent, wanted, strict=True)
    assert_array_equal(plain, wanted, strict=True)


def test_a_masked_array_on_the_left_keeps_its_mask():
    assert (np.ma.array([1, 2], mask=[True, False]) + ndops.asarray([3, 4])).tolist() == [None, 6]


def test_numpys_ufuncs_write_an_array_only_where_they_share_it(device):
    x = ndops.asarray([1, 2, 3], device=device)
    for write in lambda: np.add(x, x, out=x, where=x > 1), lambda: np.add.at(x, [0, 0], 5):
        with contextlib.nullcontext() if device == "cpu" else pytest.raises(ndops.AccessError):
            write()
    assert x.tolist() == ([11, 4, 6] if device == "cpu" else [1, 2, 3])


@pytest.mark.parametrize(
    "use",
    [
        *(operator.neg, operator.pos, operator.invert, abs, len, np.sum, np.mean, np.argmax, np.max, np.any, np.sin),
        lambda x: x.astype(np.float32) @ B.astype("f4"),
        lambda x: B.astype("f4") @ x.T.astype("float32"),
        lambda x: np.add(range(3), x),
        lambda x: x.sum(1, keepdims=True),
        lambda x: x.prod(axis=(0, 1), dtype=float),
        lambda x: x.reshape(3, -1).transpose(1, 0).reshape((6,)).copy(),
        lambda x: np.transpose(x).flatten(),
        lambda x: [9 in x, 8 in x, "9" in x[:0], *copy.copy(x)[0].tolist(), *copy.deepcopy(x)[1].tolist()],
        lambda x: [row.tolist() for row in x],
        lambda x: [*x.shape, x.ndim, x.size, x.dtype == np.int64, x.dtype != "int64", x.dtype == np.float64],
        lambda x: [int(x[0, 0]), float(x[1, 2]), bool(x[0, 0] < 0), x[1, 1].item(), range(9)[x[0, 1]]],
    ],
)
def test_a_method_does_as_numpys(use, device):
    assert_allclose(np.asarray(use(ndops.asarray(A, device=device))), np.asarray(use(A)), rtol=1e-12, strict=True)


def test_an_array_is_no_stand_in_for_other_objects():
    a = ndops.asarray(A)
    assert operator.eq(a, None) is False
    for misuse in bool, hash, operator.index, lambda x: x + "1", lambda x: len(x[0, 0]), lambda x: list(x[0, 0]):
        with pytest.raises((TypeError, ValueError)):
            misuse(a)


def test_the_repr_shows_elements_dtype_and_device(device):
    a = ndops.asarray(A, "int8", device=device)
    assert repr(a) == f"NDArray([[7 2 5]\n         [1 9 4]], dtype=int8, device={device})"
    assert "shape=(0, 3)" in repr(a[:0])
    assert f"{a[0]} {a.mean():.2f}" == "[7 2 5] 4.67"


def test_a_list_goes_to_its_dtype_exactly():
    assert ndops.asarray([2**63 + 1, 1], "uint64").tolist() == [2**63 + 1, 1]
    with pytest.raises(ndops.DTypeError, match="300"):
        ndops.asarray([300], "uint8")
    x = ndops.zeros(2, dtype="uint64")
    x[:] = [2**63 + 1, 1]
    with pytest.raises(ndops.DTypeError, match="-1"):
        x[:] = [2, -1]
    assert x.tolist() == [2**63 + 1, 1]


def test_bfloat16_reaches_numpy_only_as_another_dtype():
    x = ndops.asarray([1.5], "bfloat16")
    assert x.tolist() == np.asarray(x, float).tolist() == [1.5]
    with pytest.raises(ndops.DTypeError, match="astype"):
        np.asarray(x)


def random_key(draws, shape):
    """No two elements of the result come from one place, so the order of writes cannot matter."""
    key, axis, count = [], 0, draws.randint(1, 3)
    while axis < len(shape) and draws.random() < 0.9:
        extent, kind = shape[axis], draws.choice(["int", "slice", "none", "list", "column", "mask", "ellipsis"])
        picks = [i - draws.choice([0, extent]) for i in draws.sample(range(extent), count)]
        taken = {"none": 0, "mask": draws.randint(1, min(2, len(shape) - axis))}.get(kind, 1)
        mask = np.zeros(shape[axis : axis + taken], bool)
        mask.flat[draws.sample(range(mask.size), min(count, mask.size))] = True
        bound = lambda: draws.choice([None, draws.randint(-7, 7)])  # noqa: E731
        choices = {"int": picks[0], "slice": slice(bound(), bound(), draws.choice([None, 2, -1])), "none": None}
        choices |= {"list": picks, "column": np.array(picks, "i2")[:, None], "mask": mask}
        if kind == "ellipsis":
            return (*key, ..., *draws.choice([(), (1,), ([2, 0, 1][:count],)])[: len(shape) - axis])
        key.append(choices[kind])
        axis += taken
    return tuple(key)


def test_random_subscripts_read_and_write_as_numpys(device):
    draws, x = random.Random(1), np.arange(360).reshape(3, 4, 5, 6)
    for _ in range(1500 if device == "cpu" else 200):
        key, ours, theirs = random_key(draws, x.shape), ndops.asarray(x.copy(), device=device), x.copy()
        assert_array_equal(np.asarray(ours[key]), x[key], str(key), strict=True)
        value = draws.choice(
            [-1, -x[key], np.arange(x[key].shape[-1] if x[key].ndim else 1)[0 if x[key].ndim == 0 else ...] + 0.5]
        )
        ours[key] = theirs[key] = value
        assert_array_equal(np.asarray(ours), theirs, str(key))


def test_an_update_through_a_mask_reaches_the_array(device):
    x = ndops.asarray(A.copy(), device=device)
    x[x > 4] += 10
    x[[]] = 0
    x[:, 1:] = x[:, :-1]
    assert x.tolist() == [[17, 17, 2], [1, 1, 19]]


@pytest.mark.parametrize(
    "key",
    [
        2,
        2**70,
        (0, 0, 0),
        (..., ...),
        [2],
        ([0], [3]),
        ([0], np.array([2**64 - 1], "u8")),
        ([0, 1], [0, 1, 2]),
        [True],
        [0.0],
        0.0,
        True,
    ],
)
def test_a_bad_subscript_is_an_index_error(key, device):
    with pytest.raises(IndexError):
        ndops.asarray(A, device=device)[key].tolist()
