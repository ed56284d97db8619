"""The functions that come from the registry, and their errors."""

import builtins
import sys
import threading
import time

import ndops
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

X = np.random.default_rng(0).standard_normal((5, 7), np.float32)


def test_every_op_is_a_function_with_its_signature_and_its_doc():
    assert len(ndops.list_ops()) > 150
    for name in ndops.list_ops():
        assert getattr(ndops, name).__doc__.startswith(f"{name}(")
    assert "Put the largest first" in ndops.sort.__doc__
    assert ndops.sum is ndops.reduce_sum
    with pytest.raises(AttributeError, match="argsort"):
        ndops.argsrot(X)


@pytest.mark.parametrize(
    ("ours", "numpys"),
    [
        (lambda x: ndops.sort(x, axis=0, descending=True), -np.sort(-X, 0)),
        (lambda x: ndops.argsort(x=x, index_dtype=np.int32), X.argsort().astype("i4")),
        (lambda x: ndops.top_k(x, np.int64(2)).indices, (-X).argsort()[:, :2]),
        (lambda x: ndops.reduce_sum(x, axes=None, dtype=float), X.sum(dtype=float)),
        (lambda x: ndops.reduce_max(x, axes=range(2), keep_dims=np.True_), X.max(keepdims=True)),
        (lambda x: ndops.quantile(x, np.array([0, 0.5])), np.quantile(X, [0, 0.5], -1).astype("f4")),
        (lambda x: ndops.concat([x, X[:, :1]], axis=1), np.concat([X, X[:, :1]], 1)),
        (lambda x: ndops.clip(x, -1, 0.5), X.clip(-1, 0.5)),
        (lambda x: ndops.take(x, [[4], [-5]]), X[[[4], [-5]], :]),
        (lambda x: ndops.add(x, np.float64(1)), X + np.float64(1)),
        (lambda x: ndops.cast(x, "int8"), X.astype("i1")),
        (lambda x: ndops.split(x, [2, 3])[1], X[2:]),
        (lambda x: ndops.histogram(x, None, bins=4, low=-4, high=4), np.histogram(X, 4, (-4, 4))[0]),
    ],
)
def test_an_op_gives_numpys_result_where_its_inputs_are(ours, numpys, device):
    result = ours(ndops.asarray(X, device=device))
    assert result.device == device
    assert_allclose(np.asarray(result), numpys, rtol=1e-6, strict=True)


def test_with_no_array_an_op_runs_on_the_cpu_unless_it_is_told_otherwise(device):
    assert ndops.zeros((2, 3)).device == ndops.sort([2, 1]).device == "cpu"
    assert ndops.arange(3, device=device).device == device
    with ndops.Context(device).with_new_stream() as context:
        result = ndops.sort(X)
        assert (result.device, result.context.stream) == (device, context.stream)
        assert ndops.sort(X, device="cpu").device == "cpu"
    assert_array_equal(result, np.sort(X))
    assert ndops.sort(X).device == "cpu"


def test_python_numbers_are_weak():
    assert ndops.multiply(X.astype("f2"), 2.0).dtype == "float16"
    assert ndops.add(np.zeros(1, "u8"), 2**64 - 1).item() == 2**64 - 1


def test_several_results_are_a_named_tuple_and_out_takes_each(device):
    values, indices = np.empty((2, 5), "f4").T, ndops.zeros((5, 2), dtype="int64", device=device)
    result = ndops.top_k(X, k=2, out=(values, indices))
    assert result._fields == ("values", "indices")
    assert result.values is values
    assert result.indices is indices
    assert_array_equal(values, np.take_along_axis(X, np.asarray(indices), 1))
    assert_array_equal(values, -np.sort(-X)[:, :2])


@pytest.mark.parametrize(
    ("call", "ours", "builtin", "words"),
    [
        (lambda: ndops.top_k(X), ndops.ArgumentError, TypeError, "top_k: 'k' is required"),
        (lambda: ndops.top_k(X, 2.0), ndops.ArgumentError, TypeError, "got the float 2"),
        (lambda: ndops.top_k(X, 2, k=2), ndops.ArgumentError, TypeError, "once"),
        (lambda: ndops.sort(X, x=X), ndops.ArgumentError, TypeError, "once"),
        (lambda: ndops.sort(), ndops.ArgumentError, TypeError, "'x' is required"),
        (lambda: ndops.sort(X, 0), ndops.ArgumentError, TypeError, "at most 1 .* axis=-1"),
        (lambda: ndops.sort(X, axis=None), ndops.ArgumentError, ValueError, "got 'None'"),
        (lambda: ndops.fft(X, axes=None), ndops.ArgumentError, ValueError, "or all, got 'None'"),
        (lambda: ndops.sort(X, decending=None), ndops.ArgumentError, ValueError, "descending"),
        (lambda: ndops.concat(X), ndops.ArgumentError, TypeError, "list of arrays"),
        (lambda: ndops.add(X, 2**64), ndops.ArgumentError, ValueError, "must fit"),
        (lambda: ndops.zeros((2, "3")), ndops.ArgumentError, ValueError, "list of up to 16 integers"),
        (lambda: ndops.sort([2, 1], out=np.zeros(2).data), ndops.DTypeError, TypeError, "memoryview"),
        (lambda: ndops.cast(X, "c32"), ndops.DTypeError, TypeError, "c32"),
        (lambda: ndops.cast(X, 3), ndops.DTypeError, TypeError, "expected a dtype"),
        (lambda: ndops.add(X, X.T), ndops.ShapeError, ValueError, "add"),
        (lambda: ndops.sort([[1], [1, 2]]), ndops.ShapeError, ValueError, "inhomogeneous"),
        (lambda: ndops.sort(X, axis=2), ndops.AxisError, builtins.IndexError, "axis"),
        (lambda: ndops.take(X, [5]), ndops.IndexError, builtins.IndexError, "got 5"),
        (lambda: ndops.zeros(1 << 55), ndops.OutOfMemoryError, MemoryError, "zeros"),
        (lambda: ndops.zeros(1, device="cuda:99"), ndops.DeviceError, OSError, "GPU|device"),
        (lambda: ndops.load_npy("missing-\udcff.npy"), ndops.FileError, OSError, "missing-"),
    ],
)
def test_an_error_is_of_our_class_and_of_pythons(call, ours, builtin, words):
    with pytest.raises(ours, match=words) as caught:
        call()
    assert isinstance(caught.value, builtin)
    assert isinstance(caught.value, ndops.Error)


def test_other_threads_run_during_an_op():
    """With no time slices, the other thread runs only if this one releases the GIL."""
    x, steps, done = ndops.random_normal(shape=1 << 22, seed=1), [], []

    def count():
        while not done:
            steps.append(time.sleep(1e-4))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    thread = threading.Thread(target=count)
    thread.start()
    before = len(steps)
    for _ in range(10):
        ndops.argsort(x)
    during = len(steps) - before
    done.append(True)
    thread.join()
    sys.setswitchinterval(interval)
    assert during > 10


def test_a_graph_replays_on_what_its_inputs_now_hold(device):
    x, count = ndops.asarray([3.0, 1, 2], device=device), ndops.zeros((), dtype=int, device=device)

    def work():
        ndops.add(count, 1, out=count)
        return ndops.top_k(x * [1, 1, 2], 1)

    graph = ndops.Graph(work, device)
    assert count.item() == 0
    assert graph.replay().values.tolist() == [4]
    x[0] = 9
    best = graph.replay()
    assert ((best.values + 1).tolist(), best.values.device, count.item()) == ([10], device, 2)


@pytest.mark.parametrize("work", [ndops.nonzero, np.asarray, float, lambda x: x[x > 0]])
def test_what_a_graph_cannot_record_is_refused(work, device):
    x = ndops.ones(1, device=device)
    with pytest.raises(ndops.CaptureError):
        ndops.Graph(lambda: work(x), device)
    with pytest.raises(ZeroDivisionError):
        ndops.Graph(lambda: (x + 1, 1 / 0), device)
    assert (x + 1).tolist() == [2]
