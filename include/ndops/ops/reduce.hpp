// One result for each sub-array that some axes span, and normalising along an axis.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct ReduceOptions {
  Axes axes{};
  StrictBool keep_dims = false;
};
/// NaN propagates. An empty sub-array is an error.
NDArray reduce_min(const NDArray& x, const ReduceOptions& options = {}, const Call& call = {});
NDArray reduce_max(const NDArray& x, const ReduceOptions& options = {}, const Call& call = {});
NDArray reduce_mean(const NDArray& x, const ReduceOptions& options = {}, const Call& call = {});
NDArray reduce_norm2(const NDArray& x, const ReduceOptions& options = {}, const Call& call = {});
NDArray reduce_logsumexp(const NDArray& x, const ReduceOptions& options = {}, const Call& call = {});
NDArray reduce_all(const NDArray& x, const ReduceOptions& options = {}, const Call& call = {});
NDArray reduce_any(const NDArray& x, const ReduceOptions& options = {}, const Call& call = {});
NDArray count_nonzero(const NDArray& x, const ReduceOptions& options = {}, const Call& call = {});

struct ReduceSumOptions {
  Axes axes{};
  StrictBool keep_dims = false;
  /// By default bool and signed integers widen to int64, and unsigned ones to uint64.
  std::optional<DType> dtype{};
};
using ReduceProdOptions = ReduceSumOptions;
NDArray reduce_sum(const NDArray& x, const ReduceSumOptions& options = {}, const Call& call = {});
NDArray reduce_prod(const NDArray& x, const ReduceProdOptions& options = {}, const Call& call = {});

struct ReduceVarianceOptions {
  Axes axes{};
  StrictBool keep_dims = false;
  /// The squared deviations are divided by their number less this.
  std::int64_t ddof = 0;
};
using ReduceStdevOptions = ReduceVarianceOptions;
NDArray reduce_variance(const NDArray& x, const ReduceVarianceOptions& options = {}, const Call& call = {});
NDArray reduce_stdev(const NDArray& x, const ReduceStdevOptions& options = {}, const Call& call = {});

struct SoftmaxOptions {
  std::int64_t axis = -1;
};
NDArray softmax(const NDArray& x, const SoftmaxOptions& options = {}, const Call& call = {});
NDArray log_softmax(const NDArray& x, const SoftmaxOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
