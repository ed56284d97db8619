// States a batched product of strided matrices as calls of BLAS, copying only what BLAS cannot address.
#include <optional>

#include "ops/engine/copy.hpp"
#include "ops/engine/staging.hpp"
#include "ops/engine/views.hpp"
#include "ops/linalg/cuda/tuning.hpp"
#include "ops/linalg/helpers.hpp"
#include "ops/vendor/workspace.hpp"
#include "shape/broadcast.hpp"

namespace ndops::detail {

std::optional<BlasMatrix> as_blas(const Operand& matrices) {
  const LoopAxis<1> down = axis_of(matrices.rank() - 2, matrices.layout),
                    across = axis_of(matrices.rank() - 1, matrices.layout);
  for (const bool transposed : {false, true}) {
    const auto &line = transposed ? down : across, &lines = transposed ? across : down;
    const std::int64_t pitch = lines.extent == 1 ? line.extent : lines.strides[0];
    if ((line.extent == 1 || line.strides[0] == 1) && pitch >= line.extent)
      return BlasMatrix{matrices.data, pitch, transposed};
  }
  return std::nullopt;
}

namespace {

/// Whether the batch as it lies would take so many small calls on the GPU that copying it to C order costs less.
bool needs_many_launches(const Operand& c, const Operand& a, const Operand& b) {
  const std::int64_t calls = gemm_calls(batches_of(c, a, b));
  if (calls <= kFewGemms) return false;
  std::int64_t moved = 0;
  for (const Operand* array : {&c, &a, &b}) {
    const bool is_copied = !array->layout.is_dense() && !transposed_matrices(*array).layout.is_dense();
    moved += distinct_matrices(*array).size() * size_of(array->dtype) * (is_copied ? 3 : 1);
  }
  return moved / calls < kBytesPerGemm;
}

/// `matrices` in `dtype` and in a layout that BLAS takes, with the batch in C order if `reorders` is set. A copy does
/// not transpose, nor repeat what the batch broadcasts.
template <class Backend>
Operand addressable(Backend launch, const Operand& matrices, DType dtype, bool reorders) {
  if (is_by_columns(matrices))
    return transposed_matrices(addressable(launch, transposed_matrices(matrices), dtype, reorders));
  if (matrices.dtype == dtype && as_blas(matrices) && (!reorders || matrices.layout.is_dense())) return matrices;
  const Operand distinct = distinct_matrices(matrices);
  const Operand copy = Staged(launch, distinct, ArrayInfo{dtype, ShapeInfo(distinct.shape())}).load();
  return copy.view(broadcast_layout(copy.layout, matrices.shape()));
}

template <class Backend>
void multiply(Backend launch, const Operand& out, const Operand& left, const Operand& right, DType dtype, bool tf32) {
  const bool reorders = !std::same_as<Backend, Cpu> && needs_many_launches(out, left, right);
  const bool is_addressable = out.dtype == dtype && as_blas(out) && (!reorders || out.layout.is_dense());
  const Staged result(launch, out,
                      is_addressable ? std::nullopt : std::optional(ArrayInfo{dtype, ShapeInfo(out.shape())}));
  const Operand& c = result.operand();
  Operand a = addressable(launch, left, dtype, reorders), b = addressable(launch, right, dtype, reorders);
  const auto blas = [](const Operand& matrices) { return as_blas(matrices).value_or(BlasMatrix()); };
  const int rank = c.rank();
  Gemm job{dtype,  c.shape()[rank - 2], c.shape().back(), a.shape().back(), blas(c), blas(a), blas(b), {}, tf32,
           nullptr};
  if (!std::same_as<Backend, Cpu>) job.workspace = launch->workspace(kGemmWorkspaceBytes);
  if (job.c.transposed) {  // its transpose is b' a'
    std::swap(job.rows, job.columns);
    std::swap(job.a, job.b);
    std::swap(a, b);
    for (BlasMatrix* matrix : {&job.c, &job.a, &job.b}) matrix->transposed = !matrix->transposed;
  }

  Loop<3> batches = batches_of(c, a, b);
  job.rows = stacked_rows(batches, job.rows, job.c, job.a);
  const auto* longest = std::ranges::max_element(batches, {}, usable_length);
  if (longest != batches.end() && usable_length(*longest) > 1)
    job.batch = batches.take(static_cast<int>(longest - batches.begin()));
  batches.for_each([&](const Offsets<3>& at) {
    job.c.data = c.view({}, at[0]).data;
    job.a.data = a.view({}, at[1]).data;
    job.b.data = b.view({}, at[2]).data;
    helpers::gemm(launch, job);
  });
  result.store();
}

}  // namespace

void helpers::matmul(Cpu launch, const Operand& out, const Operand& a, const Operand& b, bool tf32) {
  if (is_real(out.dtype) && matmul_without_blas(launch, out, a, b)) return;
  multiply(launch, out, a, b, size_of(out.dtype) == 2 ? DType::float32 : out.dtype, tf32);
}

#ifdef NDOPS_WITH_CUDA
void helpers::matmul(Cuda launch, const Operand& out, const Operand& a, const Operand& b, bool tf32) {
  if (is_real(out.dtype) && multiply_tiny(launch, out, a, b)) return;
  if (size_of(out.dtype) == 2 && (multiply_by_vector(launch, out, a, b) || multiply_by_mma(launch, out, a, b) ||
                                  multiply_padded(launch, out, a, b)))
    return;
  multiply(launch, out, a, b, out.dtype, tf32);
}
#endif

}  // namespace ndops::detail
