// Putting arrays together, and taking them apart.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct ConcatOptions {
  /// The result's axis along which they follow each other.
  std::int64_t axis = 0;
};
using StackOptions = ConcatOptions;
/// Joins arrays along one of their axes.
/// The result has the sum of their extents along the axis, and their promoted dtype. NumPy's `concatenate`.
NDArray concat(const Arrays& xs, const ConcatOptions& options = {}, const Call& call = {});
/// Joins arrays of one shape along a new axis.
/// The result has an extent of `xs.size()` there, and their promoted dtype. NumPy's `stack`.
NDArray stack(const Arrays& xs, const StackOptions& options = {}, const Call& call = {});

struct SplitOptions {
  /// Each part's extent.
  Required<std::vector<std::int64_t>> sizes{};
  /// The axis to cut.
  std::int64_t axis = 0;
};
/// Views of consecutive parts of an axis.
/// Each has the dtype of `x`, and one of `sizes` as its extent there. NumPy's `split`, which takes positions.
Arrays split(const NDArray& x, const SplitOptions& options = {}, const Call& call = {});

struct TileOptions {
  /// Aligned with the last axes.
  Required<Dims> repeats{};
};
/// Repeats the whole of x along each axis.
/// The result has the dtype of `x`, and its extents times `repeats`. NumPy's `tile`.
NDArray tile(const NDArray& x, const TileOptions& options = {}, const Call& call = {});

struct PadOptions {
  /// For each axis, or one for all.
  Required<Dims> before{};
  /// How much goes after.
  Required<Dims> after{};
  /// The constant.
  Scalar value = 0;
};
/// Surrounds x with a constant.
/// The result has the dtype of `x`, and its extents plus `before` and `after`. NumPy's `pad`.
NDArray pad(const NDArray& x, const PadOptions& options = {}, const Call& call = {});

struct RollOptions {
  /// How far.
  Required<std::int64_t> shift{};
  /// By default the elements move in C order.
  std::optional<std::int64_t> axis{};
};
/// Moves the elements along, and those that fall off the end to the start.
/// The result has the shape and dtype of `x`. NumPy's `roll`.
NDArray roll(const NDArray& x, const RollOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
