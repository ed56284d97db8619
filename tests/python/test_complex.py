"""Complex numbers, transforms and float8, against NumPy."""

import ndops
import numpy as np
import pytest

RANDOM = np.random.default_rng(0)
Z = RANDOM.normal(size=(4, 5, 6)) + 1j * RANDOM.normal(size=(4, 5, 6))


@pytest.mark.parametrize("norm", ["backward", "ortho", "forward"])
@pytest.mark.parametrize("axes", [(2,), (0,), (2, 0), (1, 2, 0)])
def test_transforms_are_numpys(axes, norm):
    for name, x in [("fft", Z), ("ifft", Z), ("rfft", Z.real), ("irfft", Z)]:
        wanted = getattr(np.fft, name + "n")(x, axes=axes, norm=norm)
        np.testing.assert_allclose(getattr(ndops, name)(x, axes=axes, norm=norm), wanted, atol=1e-13)


@pytest.mark.parametrize("length", [1, 2, 7, 10, 11, 30])
def test_irfft_cuts_and_pads_as_numpy_does(length):
    np.testing.assert_allclose(ndops.irfft(Z, length=length), np.fft.irfft(Z, length), atol=1e-13)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex64", "complex128", "int32"])
def test_a_complex_number_takes_the_precision_of_the_array(dtype):
    x = np.arange(3).astype(dtype)
    np.testing.assert_array_equal(np.asarray(ndops.asarray(x) * (1 + 2j)), x * (1 + 2j), strict=True)


def test_complex_arrays_are_shared_and_taken_apart():
    z = ndops.asarray(Z)
    assert np.shares_memory(np.asarray(z.imag), Z)
    np.testing.assert_array_equal(ndops.complex(z.real, -z.imag), z.conj())
    assert z[1, 2, 3].item() == complex(z[1, 2, 3]) == Z[1, 2, 3]
    assert ndops.asarray([1, 2j]).tolist() == [1, 2j]
    with pytest.raises(ndops.DTypeError, match="real"):
        ndops.asarray([2j], "int32")
    with pytest.raises(IndexError, match="subscript"):
        z[z[0, 0]]


def test_a_complex_field_that_is_aligned_only_as_its_parts_are_is_copied():
    records = np.zeros(3, [("x", "f8"), ("z", "c16")])
    records["z"] = [1j, 2, 3]
    assert ndops.conj(records["z"]).tolist() == [-1j, 2, 3]
    assert ndops.conj(records["z"][:1]).tolist() == [-1j]


def test_float8_reaches_numpy_as_floats():
    x = ndops.cast([0.3, 500.0], "float8_e5m2")
    assert x.tolist() == [0.3125, 512]
    assert x[1].item() == 512
    with pytest.raises(ndops.DTypeError, match="NumPy has no float8_e5m2"):
        np.asarray(x)
