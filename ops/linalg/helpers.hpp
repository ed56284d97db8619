// What the linalg family's declarations ask of a backend.
#pragma once

#include "ops/element/arithmetic.hpp"
#include "ops/engine/backend.hpp"
#include "shape/loop.hpp"

namespace ndops::detail {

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

namespace helpers {

/// The CPU's takes float32 and float64 only.
void gemm(Cpu launch, const Gemm& job);
void gemm(Cuda launch, const Gemm& job);

/// All three have the same leading axes, and no extent of 0.
void matmul(Cpu launch, const Operand& out, const Operand& a, const Operand& b, bool tf32);
void matmul(Cuda launch, const Operand& out, const Operand& a, const Operand& b, bool tf32);

}  // namespace helpers
}  // namespace ndops::detail
