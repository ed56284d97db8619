// Putting arrays together, and taking them apart.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct ConcatOptions {
  std::int64_t axis = 0;
};
using StackOptions = ConcatOptions;
NDArray concat(const Arrays& xs, const ConcatOptions& options = {}, const Call& call = {});
/// Along a new axis.
NDArray stack(const Arrays& xs, const StackOptions& options = {}, const Call& call = {});

struct SplitOptions {
  Required<std::vector<std::int64_t>> sizes{};
  std::int64_t axis = 0;
};
/// Views of consecutive parts.
Arrays split(const NDArray& x, const SplitOptions& options = {}, const Call& call = {});

struct TileOptions {
  /// Aligned with the last axes.
  Required<Dims> repeats{};
};
NDArray tile(const NDArray& x, const TileOptions& options = {}, const Call& call = {});

struct PadOptions {
  /// For each axis, or one for all.
  Required<Dims> before{};
  Required<Dims> after{};
  Scalar value = 0;
};
NDArray pad(const NDArray& x, const PadOptions& options = {}, const Call& call = {});

struct RollOptions {
  Required<std::int64_t> shift{};
  /// By default the elements move in C order.
  std::optional<std::int64_t> axis{};
};
NDArray roll(const NDArray& x, const RollOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
