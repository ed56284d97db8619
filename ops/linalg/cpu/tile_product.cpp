// A GEMM micro-kernel after Goto and van de Geijn, in Highway. A block of c stays in registers, and gains the outer
// product of a column of a, broadcast, and a row of b at each step.
#include "ops/engine/cpu/highway.hpp"
#include "ops/linalg/helpers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/linalg/cpu/tile_product.cpp"
#include <hwy/foreach_target.h>
// This must follow that.
#include "ops/engine/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::detail::HWY_NAMESPACE {

/// With this many rows, the sums and a row of b fill the registers.
constexpr int kBlockRows = kTileProductRows, kBlockVectors = HWY_REGISTERS >= 32 ? 4 : 2;

/// Rows past the last repeat it, and are not stored. Nor are the lanes of the last vector that are past the last
/// column.
template <int Rows, int Vectors, class T>
HWY_NOINLINE HWY_FLATTEN void multiply_block(const TileProduct<T>& job, std::int64_t row, std::int64_t column) {
  const hn::ScalableTag<T> d;
  const std::size_t lanes = hn::Lanes(d), in_last = job.columns - column - (Vectors - 1) * lanes;
  const std::int64_t rows = job.rows - row, a_step = job.a_step, b_pitch = job.b_pitch;
  const T* a[Rows];
  hn::Vec<decltype(d)> sums[Rows][Vectors];
  HWY_UNROLL(6)
  for (int i = 0; i < Rows; ++i) {
    a[i] = job.a + (row + std::min<std::int64_t>(i, rows - 1)) * job.a_pitch;
    HWY_UNROLL(4)
    for (int j = 0; j < Vectors; ++j) sums[i][j] = hn::Zero(d);
  }
  const T* b = job.b + column;
  for (std::int64_t k = 0, depth = job.depth; k < depth; ++k) {
    hn::Vec<decltype(d)> factors[Vectors];
    HWY_UNROLL(4)
    for (int j = 0; j < Vectors; ++j) factors[j] = hn::LoadU(d, b + k * b_pitch + j * lanes);
    HWY_UNROLL(6)
    for (int i = 0; i < Rows; ++i) {
      const auto factor = hn::Set(d, a[i][k * a_step]);
      HWY_UNROLL(4)
      for (int j = 0; j < Vectors; ++j) sums[i][j] = hn::MulAdd(factor, factors[j], sums[i][j]);
    }
  }
  const bool adds = job.adds;
  T* const first = job.c + row * job.c_pitch + column;
  const std::int64_t c_pitch = job.c_pitch;
  HWY_UNROLL(6)
  for (int i = 0; i < Rows; ++i) {
    if (i >= rows) break;
    HWY_UNROLL(4)
    for (int j = 0; j < Vectors; ++j) {
      T* const c = first + i * c_pitch + j * lanes;
      const std::size_t width = j == Vectors - 1 ? in_last : lanes;
      store_narrowed(d, adds ? hn::Add(sums[i][j], load_widened(d, c, width)) : sums[i][j], c, width);
    }
  }
}

template <int Vectors, class T>
void multiply_columns(const TileProduct<T>& job, std::int64_t column) {
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(hn::ScalableTag<T>()));
  for (; column + (Vectors - 1) * lanes < job.columns; column += Vectors * lanes) {
    for (std::int64_t row = 0; row < job.rows; row += kBlockRows) {
      if (job.rows - row > 2) multiply_block<kBlockRows, Vectors>(job, row, column);
      else multiply_block<2, Vectors>(job, row, column);
    }
  }
  if constexpr (Vectors > 1) multiply_columns<Vectors - 1>(job, column);
}

template <class T>
void multiply_blocks(const TileProduct<T>& job) {
  multiply_columns<kBlockVectors>(job, 0);
}

}  // namespace ndops::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::detail {

template <class T>
void helpers::multiply_tile(const TileProduct<T>& job) {
  HWY_EXPORT_T(table, multiply_blocks<T>);
  HWY_DYNAMIC_DISPATCH_T(table)(job);
}
template void helpers::multiply_tile(const TileProduct<float>&);
template void helpers::multiply_tile(const TileProduct<double>&);

}  // namespace ndops::detail
#endif
