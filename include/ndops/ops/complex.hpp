// Complex numbers: making them, and taking them apart.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

/// The complex numbers that have these parts.
/// The inputs broadcast. Floats of up to 32 bits give complex64, and others complex128. PyTorch's `complex`.
NDArray complex(Argument real, Argument imag, NoOptions = {}, const Call& call = {});

/// A view of the real parts.
/// A real array is its own. NumPy's `real`.
NDArray real(const NDArray& x, NoOptions = {}, const Call& call = {});

/// A view of the imaginary parts, or zeros for a real array.
/// They have the dtype of the real parts. NumPy's `imag`.
NDArray imag(const NDArray& x, NoOptions = {}, const Call& call = {});

/// x with its imaginary parts negated.
/// A real array is copied. NumPy's `conj`.
NDArray conj(Argument x, NoOptions = {}, const Call& call = {});

/// The angle from the positive real axis, from -pi to pi.
/// The result has the dtype of the real parts if that is a float, else float64. NumPy's `angle`.
NDArray angle(const NDArray& x, NoOptions = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
