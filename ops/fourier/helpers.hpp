// What the Fourier family's declarations ask of a backend.
#pragma once

#include "ops/engine/backend.hpp"

namespace ndops::detail {

/// A Fourier transform. It is from real numbers if `x` is real, to them if `out` is, and otherwise of complex ones.
struct Transform {
  /// They have one precision, are not empty, and do not overlap.
  Operand out, x;
  /// Of a real transform, the last is the one whose negative frequencies are left out.
  Dims axes;
  bool is_forward;
  /// What multiplies the result.
  double scale;
};

/// cuFFT transforms up to this many axes at once.
inline constexpr int kMaxDenseAxes = 3;

namespace helpers {

/// Takes any axes and strides. A transform to real numbers takes any extent along its last axis.
void transform(Cpu launch, const Transform& job);
void transform(Cuda launch, const Transform& job);

/// The same for operands that are in C order, aligned as complex numbers are, and of the extents that suit each other.
/// The axes are the last kMaxDenseAxes or fewer, and each is longer than 1. A transform to real numbers has one axis,
/// and may overwrite `x`.
void transform_dense(Cpu launch, const Transform& job);
void transform_dense(Cuda launch, const Transform& job);

}  // namespace helpers
}  // namespace ndops::detail
