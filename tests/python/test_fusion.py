import threading

import ndops
import numpy as np
import pytest


def test_a_fused_function_takes_any_arrays_and_returns_what_it_did():
    @ndops.fuse
    def step(x, *, y, label):
        """Its own words."""
        assert isinstance(x, ndops.NDArray)
        return {label: (ndops.exp(x - y) * 2).sum(-1), "flags": x > y}

    x, y = np.arange(6.0).reshape(2, 3), np.ones(3)
    results = step(x, y=y, label="sums")
    np.testing.assert_allclose(results["sums"], (np.exp(x - y) * 2).sum(-1))
    np.testing.assert_array_equal(results["flags"], x > y)
    assert (step.__name__, step.__doc__) == ("step", "Its own words.")


def test_temporaries_take_no_memory():
    x = np.ones(1 << 22, np.float32)
    context = ndops.Context("cpu")

    def total(x):
        doubled = x * 2
        used = context.memory_statistics()["used_bytes"]
        return doubled.sum().item(), used

    (eager, eager_bytes), (fused, fused_bytes) = total(ndops.asarray(x)), ndops.fuse(total)(x)
    assert eager == fused == 2 * x.size
    assert eager_bytes - fused_bytes >= x.nbytes


def test_numpy_may_change_what_a_fused_function_captured_or_was_given_by_it():
    scratch = np.zeros(2)

    @ndops.fuse
    def accumulate(total):
        for i in range(4):
            scratch[:] = i
            total = total * 1 + scratch
        shared = np.asarray(total)
        doubled = total * 2
        shared[:] = -1
        return doubled

    assert accumulate(np.zeros(2)).tolist() == [12, 12]


def test_writes_reach_the_callers_arrays():
    @ndops.fuse
    def update(state, slope):
        before = state * 1
        state *= 2
        state += slope * slope + 1
        return before

    state = np.array([1, 2])
    assert update(state, np.array([3, 4])).tolist() == [1, 2]
    assert state.tolist() == [12, 21]


def test_errors_are_those_of_the_ops_and_leave_no_fusion_open():
    kept = []

    @ndops.fuse
    def mismatched(x):
        kept.append(x * 2 + 1)
        return x + ndops.zeros((3,))

    with pytest.raises(ndops.ShapeError, match="add"):
        mismatched(np.array([1, 2]))
    thread = threading.Thread(target=lambda: kept.append(kept[0].tolist()))
    thread.start()
    thread.join()
    assert kept[1] == [3, 5]


def test_a_fused_method_can_be_recorded_in_a_graph():
    class Scaler:
        factor = ndops.asarray(np.array(2))

        @ndops.fuse
        def apply(self, x):
            return x * self.factor + 1

    x = ndops.asarray(np.array([1, 2]))
    graph = ndops.Graph(lambda: Scaler().apply(x), "cpu")
    x += 1
    assert graph.replay().tolist() == [5, 7]
