"""Memory that is shared with NumPy, and that goes back to its owner."""

import gc
import threading
import weakref

import ndops
import numpy as np
import pytest
from numpy.testing import assert_array_equal

VIEWS = {
    "dense": lambda x: x,
    "transposed": lambda x: x.T,
    "reversed": lambda x: x[::-1, 1::2],
    "broadcast": lambda x: np.broadcast_to(x[1], (3, 6)),
    "scalar": lambda x: x[2, 3, ...],
    "empty": lambda x: x[:0],
}


class OldProducer:
    """An array of a library from before DLPack 1.0."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("dtype", "?bhiqBHIQefd")
def test_numpy_arrays_go_there_and_back_without_a_copy(dtype, view):
    x = VIEWS[view]((np.arange(24) * 7 % 11).astype(dtype).reshape(4, 6))
    back = np.asarray(ndops.asarray(x))
    assert_array_equal(back, x, strict=True)
    assert_array_equal(np.from_dlpack(ndops.copy(x)), x, strict=True)
    assert x.size == 0 or (back.ctypes.data, back.flags.writeable) == (x.ctypes.data, x.flags.writeable)


def test_an_op_writes_numpys_memory_unless_it_is_read_only():
    x = np.array([3.0, 1, 2])
    ndops.sort(x[::-1], out=x[::-1])
    assert x.tolist() == [3, 2, 1]
    x.flags.writeable = False
    with pytest.raises(ndops.Error, match="read-only"):
        ndops.sort(x, out=x)


def test_the_version_before_1_0_goes_both_ways():
    x = np.array([3, 1, 2])
    assert np.from_dlpack(OldProducer(ndops.sort(OldProducer(x)))).tolist() == [1, 2, 3]
    assert np.from_dlpack(OldProducer(ndops.broadcast_to(x, (2, 3)))).tolist() == [[3, 1, 2]] * 2
    with pytest.raises(ndops.Error, match="read-only"):
        ndops.sort(x, out=OldProducer(x))


def test_negative_strides_leave_as_a_copy_unless_the_receiver_forbids_it():
    backwards = ndops.arange(4)[::-1]
    assert np.from_dlpack(backwards).strides == (8,)
    assert np.from_dlpack(backwards, copy=False).strides == (-8,)


def test_arrays_that_dlpack_cannot_describe_are_copied_but_never_written():
    records = np.array([(1, 3.0), (2, 1.0)], [("id", "u1"), ("score", "f4")])
    for x in records["score"], np.array([3, 1], ">i4"):
        assert ndops.sort(x).tolist() == [1, 3]
        with pytest.raises((BufferError, ndops.Error)):
            ndops.sort(x, out=x)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (np.array(["2020"], "M8[Y]"), "datetime64"),
        (np.ma.array([1, 2], mask=[0, 1]), "mask would be lost"),
        ("12", "str"),
        ({1: 2}, "dict"),
    ],
)
def test_what_cannot_go_in_is_named(source, words):
    with pytest.raises(ndops.Error, match=words):
        ndops.sort(source)


@pytest.mark.parametrize("on_main_thread", [True, False])
def test_each_side_keeps_the_others_memory_just_long_enough(on_main_thread):
    seen = []

    def lend():
        x = np.arange(5)
        alive = weakref.ref(x)
        view = ndops.asarray(np.from_dlpack(ndops.asarray(x)))[1:]
        del x
        seen.extend([view.tolist(), alive() is None])
        del view
        ndops.zeros(1)
        seen.append(alive() is None)

    thread = threading.Thread(target=lend)
    if on_main_thread:
        thread.run()
    else:
        thread.start()
        thread.join()
    assert seen == [[1, 2, 3, 4], False, True]


def test_nothing_leaks_from_calls_errors_or_unused_capsules(device):
    context = ndops.Context(device)

    def used():
        gc.collect()
        context.synchronize()
        return context.memory_statistics()["used_bytes"]

    before, x = used(), np.ones(1 << 16)
    alive = weakref.ref(x)
    kept = ndops.sort(x, device=device)
    assert used() >= before + x.nbytes
    for _ in range(20):
        ndops.top_k(x, 1 << 15, device=device).values.__dlpack__(max_version=(1, 0))
        ndops.sort(x, device=device).__dlpack__()
        with pytest.raises(ndops.AxisError):
            ndops.sort(x, axis=3, device=device)
    del x, kept
    assert used() == before
    assert alive() is None
