// The softmax and the norms of one dense row, and the softmax of the columns of a tile, in Highway.
#pragma once

#include "ops/engine/cpu/tile.hpp"
#include "ops/normalize/norm.hpp"
#include "src/array/convert.hpp"

namespace ndops::detail {

/// `scratch` has room for `count` elements and kSoftmaxSpare more.
template <class T>
void softmax_of(T* out, const T* values, std::int64_t count, bool logarithm, Widened<T>* scratch);
inline constexpr int kSoftmaxSpare = 16;

/// The rows of both tiles follow one another.
template <class Real>
void softmax_of_columns(Real* out, const Real* values, TileShape shape, bool logarithm);

/// `out` may be `x`.
template <class T>
void norm_of(const normalizing::RowNorm<Widened<T>>& norm, T* out, const T* x);

}  // namespace ndops::detail
