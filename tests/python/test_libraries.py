"""PyTorch's, CuPy's and JAX's arrays, and their streams."""

import gc
import time

import ndops
import numpy as np
import pytest

# A kernel that spins for this many cycles, about half a second, makes a missing wait give a wrong answer.
CYCLES = 1_000_000_000


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


def test_a_tensor_is_shared_with_any_strides(torch, device):
    x = torch.randn(64, 300, device=device).bfloat16().T[1::3]
    result = ndops.sort(x, axis=0)
    assert (result.device, result.dtype) == (device, torch.bfloat16)
    assert torch.equal(torch.from_dlpack(result), x.sort(0).values)
    assert torch.from_dlpack(ndops.asarray(x)).data_ptr() == x.data_ptr()
    assert torch.equal(torch.from_dlpack(ndops.flip(x)), x.flip(0, 1))
    assert ndops.zeros(x.shape, dtype=x.dtype, device=x.device).device == device
    assert (ndops.asarray(x) == x).all()


def test_a_tensor_is_updated_in_place(torch, device):
    x = ndops.asarray([2.0, 3.0], dtype="float32", device=device)
    tensor = alias = torch.ones(2, device=device)
    tensor += x
    tensor **= x
    assert tensor is alias
    assert alias.tolist() == pytest.approx([9, 64])
    assert isinstance(tensor + x, ndops.NDArray)


def test_a_tensor_with_hidden_state_is_refused(torch):
    with pytest.raises(ndops.ArgumentError, match=r"requires gradients.*detach"):
        ndops.sort(torch.ones(2, requires_grad=True))
    with pytest.raises(ndops.ArgumentError, match="resolve_neg"):
        ndops.sort(torch.tensor([1j]).conj().imag)


@pytest.mark.parametrize("on_side_stream", [False, True])
@pytest.mark.parametrize("by_table", [True, False])
def test_a_call_between_pytorch_ops_keeps_their_order_and_does_not_wait(torch, gpu, on_side_stream, by_table):
    class OlderTensor(torch.Tensor):
        __dlpack_c_exchange_api__ = None

    x = torch.randn(256, 1000, device=gpu)
    wanted = (x * 2).sort().values
    stream = torch.cuda.Stream() if on_side_stream else torch.cuda.default_stream()
    for cycles in 1, CYCLES:  # the first round loads the kernels, which waits
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(cycles)
            y = x * 2 if by_table else (x * 2).as_subclass(OlderTensor)
            out = torch.zeros_like(y)
            result = torch.from_dlpack(ndops.sort(y)) + 1
            ndops.sort(y, out=out)
            y.zero_()
            out += 2
        is_still_busy = not stream.query()
        stream.synchronize()
        assert torch.equal(result, wanted + 1)
        assert torch.equal(out, wanted + 2)
        del y, out, result
    assert is_still_busy


def test_a_result_leaves_in_order_for_another_stream(torch, gpu):
    x = torch.randn(1 << 20, device=gpu)
    wanted = x.sort().values
    ndops.sort(x).context.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(CYCLES // 4)
        result = ndops.sort(x)
    with torch.cuda.stream(torch.cuda.Stream()):
        assert torch.equal(torch.from_dlpack(result), wanted)


def test_a_bad_index_does_not_leave_unless_the_caller_says_so(torch, gpu):
    x, indices = torch.arange(4.0, device=gpu), torch.tensor([1, 9], device=gpu)
    bad = ndops.take(x, indices) + 1
    for leave in torch.from_dlpack, np.asarray, lambda _: ndops.take(x, indices, out=x[:2].clone()):
        with pytest.raises(ndops.IndexError, match="got 9"):
            leave(bad)
    assert torch.from_dlpack(bad.unchecked())[0] == 2
    assert torch.from_dlpack(ndops.take(x, indices[:1])).tolist() == [1]


def test_a_graph_reads_and_writes_tensors(torch, device):
    x, out = torch.tensor([3.0, 1, 2], device=device), torch.zeros(3, device=device)
    graph = ndops.Graph(lambda: ndops.sort(x, out=out), device)
    for step in range(2):
        x += 1
        assert graph.replay().tolist() == [2 + step, 3 + step, 4 + step]


def test_gpu_memory_goes_back_to_each_side(torch, gpu):
    context = ndops.Context(gpu)

    def used():
        gc.collect()
        torch.cuda.synchronize()
        context.synchronize()
        return torch.cuda.memory_allocated(), context.memory_statistics()["used_bytes"]

    before = used()
    for _ in range(200):
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.from_dlpack(ndops.sort(torch.randn(1 << 18, device=gpu))).sum()
    used()
    time.sleep(0.1)  # for the thread that returns lent memory
    assert used() == before


def test_cupy_arrays_keep_their_order_and_outlive_their_stream(cupy):
    source = 'extern "C" __global__ void spin(long long n) { for (auto t = clock64(); clock64() - t < n;) {} }'
    spin, x = cupy.RawKernel(source, "spin"), cupy.arange(999, -1, -1, dtype="f4")
    for cycles in 1, CYCLES:
        cupy.cuda.Device().synchronize()
        with cupy.cuda.Stream(non_blocking=True) as stream:
            spin((1,), (1,), (np.int64(cycles),))
            y = x * 2
            held, shared = ndops.sort(y), cupy.from_dlpack(ndops.sort(y))
            ndops.cumsum(y, out=y)
            y += 1
        is_still_busy = not stream.done
        stream.synchronize()
        del stream
        gc.collect()
        assert (held + 0).tolist() == shared.tolist() == list(range(0, 2000, 2))
        assert y[-1] == 999001
    assert is_still_busy
    assert (x + held).tolist() == list(range(999, 1999))


def test_jax_arrays_are_read_but_never_written(device):
    jax = pytest.importorskip("jax")
    place = jax.devices("cpu" if device == "cpu" else "gpu")[0]
    x = jax.device_put(np.arange(100_000, dtype="f4")[::-1], place) * 2
    result = jax.numpy.from_dlpack(ndops.sort(x))
    assert result.device == place
    assert np.array_equal(result, np.arange(100_000) * 2)
    with pytest.raises(ndops.Error, match="read-only"):
        ndops.sort(x, out=x)
