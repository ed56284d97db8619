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

/// The loops over the leading axes of a product's operands.
inline Loop<3> batches_of(const Operand& c, const Operand& a, const Operand& b) {
  Loop<3> batches;
  for (int axis = c.rank() - 3; axis >= 0; --axis) batches.add(axis_of(axis, c.layout, a.layout, b.layout));
  return batches.in_memory_order(0);
}

namespace helpers {

/// The CPU's takes float32 and float64 only.
void gemm(Cpu launch, const Gemm& job);
void gemm(Cuda launch, const Gemm& job);

/// A matmul of any layout, without BLAS. Returns false, having done nothing, unless it is a batch of tiny matrices.
bool multiply_tiny(Cuda launch, const Operand& out, const Operand& a, const Operand& b);

/// All three have the same leading axes, and no extent of 0.
void matmul(Cpu launch, const Operand& out, const Operand& a, const Operand& b, bool tf32);
void matmul(Cuda launch, const Operand& out, const Operand& a, const Operand& b, bool tf32);
/// `matmul` by the CPU's own kernels. Returns false, having done nothing, if BLAS would do better.
bool matmul_without_blas(Cpu launch, const Operand& out, const Operand& a, const Operand& b);

}  // namespace helpers
}  // namespace ndops::detail
