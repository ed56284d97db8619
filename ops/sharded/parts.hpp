// How arrays are split, and moving their slices between processes.
#pragma once

#include "ops/sharded/processes.hpp"

namespace ndops::detail::sharded {

using Vector = std::vector<std::int64_t>;

/// Where piece `i` starts, if `length` is cut into `pieces` even ones.
inline std::int64_t even_start(std::int64_t length, std::int64_t i, std::int64_t pieces) {
  return length / pieces * i + length % pieces * i / pieces;
}
Vector even_offsets(std::int64_t length, int pieces);

inline bool is_alone(const ShardedArray& x) { return x.communicator().size() == 1; }
/// Whether an op along `axis` needs nothing of other processes.
inline bool stays_local(const ShardedArray& x, std::int64_t axis) {
  return is_alone(x) || resolve_axis(axis, x.local().rank()) != 0;
}
inline ShardedArray split_like(const ShardedArray& x, NDArray part) {
  return {std::move(part), x.communicator(), x.offsets()};
}
inline std::int64_t length_of(const ShardedArray& x) { return x.offsets().back(); }
/// The number of elements at each position of axis 0.
inline std::int64_t slice_size(const NDArray& x) { return ShapeInfo(x.shape().with(0, 1)).size(); }
/// An array with its other axes merged: [length, slice_size].
inline NDArray as_matrix(const NDArray& x) { return x.reshape({x.extent(0), slice_size(x)}); }

/// Zeros like `x`, but at most one slice long. The plain op on them checks the options, and shows the result's dtype.
NDArray stand_in(const ShardedArray& x);

/// Throws AxisError unless the axes include the one that is split.
void check_crosses_split(const ShardedArray& x, const Axes& axes);

/// This process's part of `x`, if that were split at other offsets.
NDArray resplit(const ShardedArray& x, const Vector& offsets);
/// The part of the input `name` that lines up with this process's part of `like`.
NDArray lined_up(const char* name, const ShardedArray& x, const ShardedArray& like);
/// The same, for weights, which broadcast along the other axes.
NDArray lined_up_weights(const ShardedArray& weights, const ShardedArray& like);

}  // namespace ndops::detail::sharded
