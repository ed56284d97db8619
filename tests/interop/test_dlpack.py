import sys

import numpy as np
import pytest
from binding import execute, from_dlpack, made_by

CPU = made_by("context_create", b"cpu")
VIEWS = {
    "dense": lambda x: x,
    "transposed": lambda x: x.T,
    "reversed": lambda x: x[::-1, 1::2],
    "broadcast": lambda x: np.broadcast_to(x[1], (3, 6)),
    "scalar": lambda x: x[2, 3, ...],
    "empty": lambda x: x[:0],
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("dtype", "?bhiqBHIQefd")
def test_numpy_arrays_go_there_and_back_without_a_copy(dtype, view):
    x = VIEWS[view]((np.arange(24) * 7 % 11).astype(dtype).reshape(4, 6))
    imported = from_dlpack(x, CPU)
    back = np.from_dlpack(imported)
    np.testing.assert_array_equal(back, x, strict=True)
    np.testing.assert_array_equal(np.from_dlpack(execute("copy", imported)), x, strict=True)
    assert x.size == 0 or (back.ctypes.data, back.flags.writeable) == (x.ctypes.data, x.flags.writeable)


def test_an_op_writes_numpys_memory_unless_it_is_read_only():
    x = np.array([3.0, 1, 2])
    imported = from_dlpack(x[::-1], CPU)
    execute("sort", imported, out=imported)
    assert x.tolist() == [3, 2, 1]
    x.flags.writeable = False
    with pytest.raises(RuntimeError, match="read-only"):
        execute("sort", imported, out=from_dlpack(x, CPU))


def test_each_side_keeps_the_others_memory_just_long_enough():
    x = np.arange(5)
    references = sys.getrefcount(x)
    back = np.from_dlpack(from_dlpack(x, CPU))
    assert sys.getrefcount(x) == references + 1
    del back
    assert sys.getrefcount(x) == references


def test_an_unsupported_dtype_is_named():
    with pytest.raises(RuntimeError, match="complex128"):
        from_dlpack(np.ones(2, complex), CPU)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_pytorch_tensors_are_shared_in_stream_order(device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    context = made_by("context_create", device.encode())
    x = torch.randn(512, 4096, device=device).bfloat16()
    if device == "cuda":
        torch.cuda._sleep(100_000_000)  # so that a missing wait gives a wrong answer
    y = (x * 2).T[1::3]
    imported = from_dlpack(y, context)
    assert torch.equal(torch.from_dlpack(execute("sort", imported, "axis=0")), y.sort(0).values)
    assert torch.from_dlpack(imported).data_ptr() == y.data_ptr()
