// What the linalg family's declarations ask of a backend.
#pragma once

#include <ndops/ops/linalg.hpp>

#include "ops/element/arithmetic.hpp"
#include "ops/engine/staging.hpp"
#include "shape/loop.hpp"
#include "src/runtime/threads.hpp"

namespace ndops::detail {

/// A matrix as BLAS takes it: by rows that are `pitch` apart, or if `transposed` by such columns.
struct BlasMatrix {
  void* data;
  std::int64_t pitch;
  bool transposed;
};

/// Empty if BLAS cannot address the last two axes.
std::optional<BlasMatrix> as_blas(const Operand& matrices);

inline bool is_by_columns(const Operand& matrices) { return as_blas(matrices).value_or(BlasMatrix()).transposed; }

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

/// The loops over the leading axes of a product's operands.
inline Loop<3> batches_of(const Operand& c, const Operand& a, const Operand& b) {
  Loop<3> batches;
  for (int axis = c.rank() - 3; axis >= 0; --axis) batches.add(axis_of(axis, c.layout, a.layout, b.layout));
  return batches.in_memory_order(0);
}

/// How many products one call of BLAS can take along an axis.
inline std::int64_t usable_length(const LoopAxis<3>& axis) {
  return std::ranges::min(axis.strides) < 0 ? 1 : axis.extent;
}

/// How many calls of BLAS a batch takes as it lies.
inline std::int64_t gemm_calls(const Loop<3>& batches) {
  std::int64_t per_call = 1;
  for (const LoopAxis<3>& axis : batches) per_call = std::max(per_call, usable_length(axis));
  return batches.size() / per_call;
}

/// Products that share one b, and whose rows follow each other, are one tall product. Takes the axis of such products
/// from `batches`, if it has one, and returns the rows that each product then has.
inline std::int64_t stacked_rows(Loop<3>& batches, std::int64_t rows, const BlasMatrix& c, const BlasMatrix& a) {
  const bool stacks =
      batches.rank() > 0 && !a.transposed && batches[0].strides == Offsets<3>{rows * c.pitch, rows * a.pitch, 0};
  return stacks ? rows * batches.take(0).extent : rows;
}

/// out = activation(x weight' + bias). All have one dtype, and all but the bias are matrices.
struct LinearJob {
  Operand out, x, weight;
  std::optional<Operand> bias;
  Activation activation;
  bool tf32;
};

/// c = a b, or c += a b, for one thread and a b that fits its cache. The rows of c and of b are dense.
template <class T>
struct TileProduct {
  std::int64_t rows, columns, depth;
  T* c;
  std::int64_t c_pitch;
  const T* a;
  /// From one row of a to the next, and from one column.
  std::int64_t a_pitch, a_step;
  /// Its rows can be read up to the next multiple of kTileProductLanes.
  const T* b;
  std::int64_t b_pitch;
  bool adds;
};
/// It is quickest for multiples of these.
inline constexpr std::int64_t kTileProductLanes = 16, kTileProductRows = 6;

/// How many threads are worth waking for tasks of this many multiplications each.
inline int threads_for_products(std::int64_t tasks, double each) {
  const double elements = std::min(static_cast<double>(tasks) * each / kTileProductLanes, 0x1p60);
  return static_cast<int>(std::min<std::int64_t>(threads_for(static_cast<std::int64_t>(elements)), tasks));
}

/// 16-bit floats as a copy in float32, in which the CPU's products work. Others serve as they are.
inline Staged<Cpu> widened(Cpu launch, const Operand& array) {
  const bool is_narrow = size_of(array.dtype) == 2;
  return {launch, array, is_narrow ? std::optional(ArrayInfo{DType::float32, ShapeInfo(array.shape())}) : std::nullopt};
}

namespace helpers {

/// The CPU's takes no 16-bit floats.
void gemm(Cpu launch, const Gemm& job);
void gemm(Cuda launch, const Gemm& job);

/// Three matmuls of 16-bit floats that cuBLAS would read slowly: by a vector, by our own kernel for tensor cores, and
/// through aligned copies. Each returns false, having done nothing, unless it is quicker.
bool multiply_by_vector(Cuda launch, const Operand& out, const Operand& a, const Operand& b);
bool multiply_by_mma(Cuda launch, const Operand& out, const Operand& a, const Operand& b);
bool multiply_padded(Cuda launch, const Operand& out, const Operand& a, const Operand& b);
/// A matmul of any layout, without BLAS. Returns false, having done nothing, unless it is a batch of tiny matrices.
bool multiply_tiny(Cuda launch, const Operand& out, const Operand& a, const Operand& b);

/// All three have the same leading axes, and no extent of 0.
void matmul(Cpu launch, const Operand& out, const Operand& a, const Operand& b, bool tf32);
void matmul(Cuda launch, const Operand& out, const Operand& a, const Operand& b, bool tf32);
/// `matmul` by the CPU's own kernels. Returns false, having done nothing, if BLAS would do better.
bool matmul_without_blas(Cpu launch, const Operand& out, const Operand& a, const Operand& b);
/// For float and double.
template <class T>
void multiply_tile(const TileProduct<T>& job);

void linear(Cpu launch, const LinearJob& job);
void linear(Cuda launch, const LinearJob& job);
/// A linear layer of float32 without its activation, for a depth above 0.
void multiply_by_panels(Cpu launch, const LinearJob& job);
/// A linear layer without its activation, in one kernel. Returns false, having done nothing, if cuBLASLt has none.
bool multiply_with_bias(Cuda launch, const LinearJob& job);
/// out += bias, which broadcasts.
void add_bias(Cpu launch, const Operand& out, const Operand& bias);
void add_bias(Cuda launch, const Operand& out, const Operand& bias);

}  // namespace helpers
}  // namespace ndops::detail
