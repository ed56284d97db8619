#pragma once

#include "ops/common/arithmetic.hpp"
#include "ops/common/backend.hpp"
#include "ops/common/position.hpp"
#include "shape/loop.hpp"

namespace ndops {

/// A matrix as BLAS takes it: by rows that are `pitch` apart, or if `transposed` by such columns.
struct BlasMatrix {
  void* data;
  std::int64_t pitch;
  bool transposed;
};

/// c = a b for each of a batch, where c is [rows, columns] and not transposed.
struct Gemm {
  DType dtype;
  std::int64_t rows, columns, depth;
  BlasMatrix c, a, b;
  /// With strides in c, a and b, none negative.
  LoopAxis<3> batch;
  bool tf32;
  void* workspace;
};

/// What NVIDIA recommends for Hopper. With a workspace of its own, a call is repeatable whatever other streams do.
inline constexpr int kGemmWorkspaceBytes = 32 << 20;

/// Keeps the diagonals from `lowest` to `highest`, and clears the rest.
struct Band {
  template <class T>
  NDOPS_HOST_DEVICE T operator()(T value, Position diagonal) const {
    return diagonal.offset >= lowest && diagonal.offset <= highest ? value : 0;
  }

  std::int64_t lowest, highest;
};

namespace helpers {

/// The CPU's takes float32 and float64 only.
void gemm(Cpu on, const Gemm& job);
void gemm(Cuda on, const Gemm& job);

/// All three have the same leading axes, and no extent of 0.
void matmul(Cpu on, const Operand& out, const Operand& a, const Operand& b, bool tf32);
void matmul(Cuda on, const Operand& out, const Operand& a, const Operand& b, bool tf32);

void keep_band(Cpu on, const Operand& out, const Operand& x, Band band);
void keep_band(Cuda on, const Operand& out, const Operand& x, Band band);

}  // namespace helpers
}  // namespace ndops
