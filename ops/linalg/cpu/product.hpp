// The CPU's own matrix products, for what BLAS does badly or not at all.
#pragma once

#include "ops/engine/cpu/tile.hpp"
#include "ops/linalg/helpers.hpp"

namespace ndops::detail::multiplying {

/// c = a b for each of a batch, at any strides, where c is [rows, columns].
struct Product {
  Product(const Operand& out, const Operand& left, const Operand& right);
  /// The same product, as c' = b' a'.
  Product transposed() const;

  struct Matrix {
    void* data;
    TileStrides strides;
  };

  DType dtype;
  std::int64_t rows, columns, depth;
  Matrix c, a, b;
  /// With strides in c, a and b.
  Loop<3> batches;
};

/// Each element is an inner product. The rows of a and the columns of b are dense.
void multiply_by_dots(const Product& job);
/// Each row is a sum of b's rows, scaled. The rows of c and of b are dense.
void multiply_by_axpys(const Product& job);

/// Whether this CPU has instructions for products of bfloat16.
bool has_bfloat16_products();
/// A packed GEMM on those instructions. The rows of c are dense. The instructions flush subnormals, so it returns
/// false, having written nothing, if one could arise.
bool multiply_bfloat16(Cpu launch, const Product& job);

}  // namespace ndops::detail::multiplying
