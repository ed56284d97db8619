// Order statistics, ranks, histograms and rolling windows.
#pragma once

#include <ndops/call.hpp>
#include <ndops/ops/aggregate.hpp>

namespace NDOPS_API ndops {

/// What a quantile is when it falls between two elements. `nearest` rounds half to the even position.
enum class Interpolation : std::uint8_t { linear, lower, higher, nearest, midpoint };
/// Their names, as attributes spell them.
constexpr auto option_names(Interpolation /*any*/) {
  return std::array{"linear", "lower", "higher", "nearest", "midpoint"};
}

struct QuantileOptions {
  /// The quantiles to take, each from 0 to 1.
  Required<std::vector<double>> q{};
  /// The axis to take them along.
  std::int64_t axis = -1;
  /// What to give between two elements.
  Interpolation interpolation = Interpolation::linear;
  /// Leave NaNs out.
  bool skip_nan = false;
};
/// The element at position q * (n - 1) of each sorted row, for each q. A row that is empty or holds a NaN gives NaN.
/// The result is [len(q), the other axes of `x`], of its dtype if that is a float, else float64. NumPy's `quantile`.
NDArray quantile(const NDArray& x, const QuantileOptions& options = {}, const Call& call = {});

struct MedianOptions {
  /// The axis to take it along.
  std::int64_t axis = -1;
  /// Leave NaNs out.
  bool skip_nan = false;
  /// Keep the axis, with extent 1.
  StrictBool keep_dims = false;
};
/// The quantile at 0.5.
/// The result has the shape of `x` without the axis, and its dtype if that is a float, else float64. NumPy's `median`.
NDArray median(const NDArray& x, const MedianOptions& options = {}, const Call& call = {});

struct RaggedQuantileOptions {
  /// The quantiles to take, each from 0 to 1.
  Required<std::vector<double>> q{};
  /// What to give between two elements.
  Interpolation interpolation = Interpolation::linear;
  /// Leave NaNs out.
  bool skip_nan = false;
};
/// The quantiles of each ragged row of a vector.
/// The result is [len(q), rows], with the dtype that `quantile` gives.
NDArray ragged_quantile(const NDArray& x, const NDArray& offsets, const RaggedQuantileOptions& options = {},
                        const Call& call = {});

/// The rank that equal elements share. With `dense` it is their number among the distinct values, and with `ordinal`
/// they do not share one.
enum class Ties : std::uint8_t { average, min, max, dense, ordinal };
/// Their names, as attributes spell them.
constexpr auto option_names(Ties /*any*/) { return std::array{"average", "min", "max", "dense", "ordinal"}; }

struct RankdataOptions {
  /// The axis to rank along.
  std::int64_t axis = -1;
  /// The rank that equal elements get.
  Ties ties = Ties::average;
};
/// Each element's rank in its row, from 1. A NaN gets NaN, and takes no rank.
/// The result has the shape of `x`, and is float64. SciPy's `rankdata`, with `nan_policy="omit"`.
NDArray rankdata(const NDArray& x, const RankdataOptions& options = {}, const Call& call = {});

struct ArgsortKeysOptions {
  /// The keys that run downwards, by their places among the inputs.
  std::vector<std::int64_t> descending_keys{};
  /// The axis to order along.
  std::int64_t axis = -1;
};
/// The positions that would sort by the first key, then by the second, and so on. Stable.
/// The keys have one shape, and any dtypes. The result is int64. NumPy's `lexsort`, with the keys the other way round.
NDArray argsort_keys(const Arrays& keys, const ArgsortKeysOptions& options = {}, const Call& call = {});

struct HistogramOptions {
  /// How many bins there are, all of one width.
  Required<std::int64_t> bins{};
  /// Where the first bin starts.
  Required<double> low{};
  /// Where the last bin ends. It alone includes its end.
  Required<double> high{};
};
/// How many elements of x fall in each bin, or the sum of their weights. NaNs, and values outside, are left out.
/// The result is [bins], of int64. NumPy's `histogram`, with a `range`.
NDArray histogram(const NDArray& x, const HistogramOptions& options = {}, const Call& call = {});
/// The same with weights, which broadcast to `x`. The result has the dtype of their `reduce_sum`.
NDArray histogram(const NDArray& x, const NDArray& weights, const HistogramOptions& options, const Call& call = {});

struct RollingOptions {
  /// How many elements each result covers.
  Required<std::int64_t> window{};
  /// The axis to slide along.
  std::int64_t axis = -1;
  /// sum, prod, min, max or mean.
  Aggregate reduction = Aggregate::mean;
  /// Leave NaNs out.
  bool skip_nan = false;
};
/// Reduces each full window along an axis, in a time that does not grow with the window.
/// The axis shrinks by `window - 1`. A huge value or a NaN affects only the windows that hold it. pandas's `rolling`.
NDArray rolling(const NDArray& x, const RollingOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
