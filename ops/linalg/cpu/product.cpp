// Chooses among the CPU's own matrix products.
#include "ops/linalg/cpu/product.hpp"

#include "ops/linalg/cpu/tuning.hpp"

namespace ndops::detail {

using namespace multiplying;

Product::Product(const Operand& out, const Operand& left, const Operand& right)
    : dtype(out.dtype),
      rows(out.shape()[out.rank() - 2]),
      columns(out.shape().back()),
      depth(left.shape().back()),
      batches(batches_of(out, left, right)) {
  // An axis of one element counts as dense.
  const auto matrix = [](const Operand& x) {
    const auto stride = [&](int axis) { return x.layout.extent(axis) == 1 ? 1 : x.layout.stride(axis); };
    return Matrix{x.data, {stride(x.rank() - 2), stride(x.rank() - 1)}};
  };
  c = matrix(out);
  a = matrix(left);
  b = matrix(right);
}

Product Product::transposed() const {
  Product result = *this;
  std::swap(result.rows, result.columns);
  std::swap(result.a, result.b);
  for (Matrix* matrix : {&result.c, &result.a, &result.b}) std::swap(matrix->strides.row, matrix->strides.column);
  result.batches = {};
  for (const auto& [extent, strides] : batches) result.batches.add({extent, {strides[0], strides[2], strides[1]}});
  return result;
}

bool helpers::matmul_without_blas(Cpu launch, const Operand& out, const Operand& a, const Operand& b) {
  const Product given(out, a, b), forms[] = {given, given.transposed()};
  if (given.depth > kMaxDepth) return false;
  const auto suits_axpys = [](const Product& job) {
    return (job.rows == 1 || job.depth * job.columns <= kMaxSmallMatrix) && job.columns > 1 &&
           job.c.strides.column == 1 && job.b.strides.column == 1;
  };
  const auto suits_dots = [](const Product& job) {
    const std::int64_t vectors = std::min(job.rows, job.columns);
    const bool is_thin = vectors <= std::clamp<std::int64_t>(job.depth / kDepthPerVector, 1, kMaxVectors);
    return (is_thin || job.rows * job.columns <= kMaxDots) && job.a.strides.column == 1 && job.b.strides.row == 1;
  };
  const auto suits_packing = [](const Product& job) {
    return job.dtype == DType::bfloat16 && job.c.strides.column == 1 &&
           std::min(job.depth, std::max(job.rows, job.columns)) >= kMinPackedExtent && has_bfloat16_products();
  };
  const auto tries = [&](const auto& suits, const auto& multiply) {
    const Product* job = std::ranges::find_if(forms, suits);
    if (job != std::end(forms)) multiply(*job);
    return job != std::end(forms);
  };
  if (tries(suits_axpys, multiply_by_axpys) || tries(suits_dots, multiply_by_dots)) return true;
  const Product* packed = std::ranges::find_if(forms, suits_packing);
  return packed != std::end(forms) && multiply_bfloat16(launch, *packed);
}

}  // namespace ndops::detail
