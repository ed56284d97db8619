// Discrete Fourier transforms, of any length above 0 and over any axes.
//
// Floats of up to 32 bits are transformed in float32, and other real dtypes in float64. Inputs are never overwritten.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

/// Which direction divides by the number of elements. `ortho` divides both by its square root.
enum class FftNorm : std::uint8_t { backward, ortho, forward };
/// Their names, for calls by name.
constexpr auto option_names(FftNorm /*unused*/) { return std::array{"backward", "ortho", "forward"}; }

struct FftOptions {
  /// The axes to transform.
  Axes axes = -1;
  /// Which direction is scaled.
  FftNorm norm = FftNorm::backward;
};

/// The discrete Fourier transform of real or complex numbers.
/// The result is complex, and has the shape of `x`. NumPy's `fft.fftn`.
NDArray fft(const NDArray& x, const FftOptions& options = {}, const Call& call = {});

/// The inverse of fft.
/// The result is complex, and has the shape of `x`. NumPy's `fft.ifftn`.
NDArray ifft(const NDArray& x, const FftOptions& options = {}, const Call& call = {});

/// The discrete Fourier transform of real numbers, without the negative frequencies of the last of the axes.
/// An extent of n there becomes n / 2 + 1. NumPy's `fft.rfftn`.
NDArray rfft(const NDArray& x, const FftOptions& options = {}, const Call& call = {});

struct IrfftOptions {
  /// The axes to transform.
  Axes axes = -1;
  /// The result's extent along the last of the axes. By default 2 * (m - 1), where the input's is m.
  std::optional<std::int64_t> length{};
  /// Which direction is scaled.
  FftNorm norm = FftNorm::backward;
};
/// The inverse of rfft.
/// The last of the axes is first cut, or padded with zeros, to length / 2 + 1. NumPy's `fft.irfftn`.
NDArray irfft(const NDArray& x, const IrfftOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
