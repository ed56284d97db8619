// The reductions, histogram and group_reduce. Each process reduces its part with the plain op, and the results merge.
#include <algorithm>
#include <cmath>

#include "ops/sharded/fold.hpp"

namespace ndops {

using namespace detail;
using namespace detail::sharded;

namespace {

/// A stretch of a part, and the way to reduce it or any array that lines up with it: over axes, or by groups.
struct Block {
  NDArray values;
  std::function<NDArray(const NDArray&, Aggregate, bool skip_nan)> reduce;
  /// Lines results up with the values that gave them. Those over axes keep their axes, and so broadcast.
  std::function<NDArray(const NDArray&)> expand = [](const NDArray& results) { return results; };
};
using BlockAt = std::function<Block(Range)>;

NDArray reduce_over(const NDArray& x, const Axes& axes, Aggregate kind, bool skip_nan) {
  switch (kind) {
    case Aggregate::sum: return reduce_sum(x, {.axes = axes, .keep_dims = true, .skip_nan = skip_nan});
    case Aggregate::prod: return reduce_prod(x, {.axes = axes, .keep_dims = true, .skip_nan = skip_nan});
    case Aggregate::min: return reduce_min(x, {.axes = axes, .keep_dims = true, .skip_nan = skip_nan});
    case Aggregate::max: return reduce_max(x, {.axes = axes, .keep_dims = true, .skip_nan = skip_nan});
    case Aggregate::mean: return reduce_mean(x, {.axes = axes, .keep_dims = true, .skip_nan = skip_nan});
    default: return reduce_stdev(x, {.axes = axes, .keep_dims = true, .skip_nan = skip_nan});
  }
}

bool is_half(DType dtype) { return is_floating(dtype) && size_of(dtype) == 2; }
/// 16-bit floats must round only once, at the end.
NDArray widened(const NDArray& x) { return is_half(x.dtype()) ? x.astype(DType::float32) : x; }
NDArray in_float64(const NDArray& x) {
  return x.dtype() == DType::float64 ? x : x.astype(is_complex(x.dtype()) ? DType::complex128 : DType::float64);
}
NDArray as_partial_sum(const NDArray& sum) { return is_floating(sum.dtype()) ? in_float64(sum) : sum; }
Arrays add_each(const Arrays& a, const Arrays& b) {
  Arrays sums;
  for (std::size_t i = 0; i < a.size(); ++i) sums.push_back(a[i] + b[i]);
  return sums;
}

NDArray count_numbers(const Block& block, bool skip_nan) {
  const bool skips = skip_nan && is_floating(block.values.dtype());
  const NDArray counted = skips ? !isnan(block.values) : NDArray::scalar(true).broadcast_to(block.values.shape());
  return in_float64(block.reduce(counted, Aggregate::sum, false));
}

/// Chan's formula, on counts, means and standard deviations, since variances might overflow. A mean is an origin and a
/// small offset from it, so that the gap between two is accurate however far from 0 they are.
Arrays merge_moments(const Arrays& a, const Arrays& b) {
  enum Moment : std::uint8_t { count, origin, offset, deviation };
  const NDArray total = a[count] + b[count], divisor = maximum(total, 1);
  const NDArray share_a = a[count] / divisor, share_b = b[count] / divisor;
  const NDArray gap = (b[origin] - a[origin]) + (b[offset] - a[offset]), is_b_alone = a[count] == 0;
  const NDArray terms =
      stack({a[deviation] * sqrt(share_a), b[deviation] * sqrt(share_b), gap * sqrt(share_a * share_b)});
  return {total, where(is_b_alone, b[origin], a[origin]), where(is_b_alone, b[offset], a[offset] + gap * share_b),
          reduce_norm2(terms, {.axes = 0})};
}

Fold spread_fold(Aggregate kind, std::int64_t correction, bool skip_nan, const BlockAt& block_at) {
  const auto summarise = [=](Range range) {
    const Block block = block_at(range);
    const NDArray count = count_numbers(block, skip_nan), values = in_float64(block.values);
    const auto moment = [&](const NDArray& x, Aggregate which) {
      return where(count == 0, 0, block.reduce(x, which, skip_nan));
    };
    const NDArray origin = moment(values, Aggregate::mean);
    return Arrays{count, origin, moment(values - block.expand(origin), Aggregate::mean),
                  moment(values, Aggregate::stdev)};
  };
  const auto finish = [=](const Arrays& total) {
    const NDArray &count = total.front(), &deviation = total.back();
    const NDArray ratio = where(count == 0, NAN, count / maximum(count - correction, 0));
    return kind == Aggregate::stdev ? deviation * sqrt(ratio) : square(deviation) * ratio;
  };
  return {summarise, merge_moments, finish, 1};
}

/// For a product of floats, the elements that a result covers must be a stretch of the block's axis 0.
Fold aggregate_fold(Aggregate kind, std::int64_t correction, bool skip_nan, DType result, const BlockAt& block_at) {
  if (kind > Aggregate::mean) return spread_fold(kind, correction, skip_nan, block_at);
  if (kind == Aggregate::mean) {
    const auto summarise = [=](Range range) {
      const Block block = block_at(range);
      return Arrays{block.reduce(in_float64(block.values), Aggregate::sum, skip_nan), count_numbers(block, skip_nan)};
    };
    return {summarise, add_each, [](const Arrays& total) { return total[0] / total[1]; }, 1};
  }
  if (kind == Aggregate::prod && is_floating(result)) {
    const auto summarise = [=](Range range) {
      const Block block = block_at(range);
      const Arrays factors = normalised(block.values);
      return Arrays{block.reduce(factors[0], kind, skip_nan), block.reduce(factors[1], Aggregate::sum, false)};
    };
    return {summarise, multiply_scaled, [](const Arrays& total) { return scaled(total[0], total[1]); }, 1};
  }
  if (kind == Aggregate::sum) {
    const auto summarise = [=](Range range) {
      const Block block = block_at(range);
      return Arrays{as_partial_sum(block.reduce(widened(block.values), kind, skip_nan))};
    };
    return {.summarise = summarise, .merge = add_each, .least_block = is_half(result) ? 1 : INT64_MAX};
  }
  const auto summarise = [=](Range range) {
    const Block block = block_at(range);
    return Arrays{block.reduce(block.values, kind, skip_nan)};
  };
  return {summarise, merge_by([=](const NDArray& both) { return reduce_over(both, 0, kind, skip_nan)[0]; })};
}

/// [the elements along `axes`, the results].
NDArray reduced_axes_first(const NDArray& x, const Axes& axes) {
  Dims order = axes.resolve(x.rank());
  std::int64_t reduced = 1, kept = 1;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool is_kept = std::ranges::find(order, axis) == order.end();
    (is_kept ? kept : reduced) *= x.extent(axis);
    if (is_kept) order.push_back(axis);
  }
  return x.permute(order).reshape({reduced, kept});
}

template <class Options>
using PlainOp = NDArray (*)(const NDArray&, const Options&, const Call&);

/// `fold_for` is given the result's dtype.
template <class Options>
NDArray reduce_across(const char* op, PlainOp<Options> plain, const ShardedArray& x, const Options& options,
                      const Signature& more, const std::function<Fold(DType)>& fold_for) {
  return collectively(x, op, {options.axes, options.keep_dims, options.skip_nan, more}, [&] {
    check_crosses_split(x, options.axes);
    if (is_alone(x)) return plain(x.local(), options, {});
    NDArray like = plain(stand_in(x), options, {});
    return slice_size(x.local()) == 0 ? like : fold(x, like, fold_for(like.dtype()));
  });
}

template <class Options>
NDArray aggregate(const char* op, PlainOp<Options> plain, Aggregate kind, const ShardedArray& x, const Options& options,
                  std::optional<DType> dtype = {}, std::int64_t correction = 0) {
  return reduce_across(op, plain, x, options, {dtype, correction}, [&](DType result) {
    const bool multiplies_floats = kind == Aggregate::prod && is_floating(result);
    const bool casts = dtype.has_value() && result != x.dtype();
    Fold how = aggregate_fold(kind, correction, options.skip_nan, result, [=, &x, &options](Range range) {
      NDArray values = x.local()[range];
      // NaNs must be met before a cast to integers hides them.
      if (casts && options.skip_nan && is_floating(x.dtype()))
        values = where(isnan(values), kind == Aggregate::prod ? 1 : 0, values);
      if (casts) values = values.astype(result);
      return Block{multiplies_floats ? reduced_axes_first(values, options.axes) : values,
                   [axes = multiplies_floats ? Axes(0) : options.axes](const NDArray& y, Aggregate which, bool skips) {
                     return reduce_over(y, axes, which, skips);
                   }};
    });
    if (casts) how.least_block = 1;
    return how;
  });
}

/// For a reduction whose partial results `merge` reduces: by default, the op itself.
NDArray reduce_twice(const char* op, PlainOp<ReduceOptions> plain, const ShardedArray& x, const ReduceOptions& options,
                     const Merge& merge = nullptr) {
  return reduce_across(op, plain, x, options, {}, [&](DType result) {
    return Fold{
        .summarise = [&](Range range) { return Arrays{as_partial_sum(plain(widened(x.local()[range]), options, {}))}; },
        .merge = merge ? merge : merge_by([=](const NDArray& both) { return plain(both, {.axes = 0}, {}); }),
        .least_block = is_half(x.dtype()) || (is_floating(result) && result != x.dtype()) ? 1 : INT64_MAX};
  });
}

}  // namespace

NDArray reduce_sum(const ShardedArray& x, const ReduceSumOptions& options) {
  return aggregate("reduce_sum", reduce_sum, Aggregate::sum, x, options, options.dtype);
}
NDArray reduce_prod(const ShardedArray& x, const ReduceProdOptions& options) {
  return aggregate("reduce_prod", reduce_prod, Aggregate::prod, x, options, options.dtype);
}
NDArray reduce_min(const ShardedArray& x, const ReduceOptions& options) {
  return aggregate("reduce_min", reduce_min, Aggregate::min, x, options);
}
NDArray reduce_max(const ShardedArray& x, const ReduceOptions& options) {
  return aggregate("reduce_max", reduce_max, Aggregate::max, x, options);
}
NDArray reduce_mean(const ShardedArray& x, const ReduceOptions& options) {
  return aggregate("reduce_mean", reduce_mean, Aggregate::mean, x, options);
}
NDArray reduce_variance(const ShardedArray& x, const ReduceVarianceOptions& options) {
  return aggregate("reduce_variance", reduce_variance, Aggregate::variance, x, options, {}, options.ddof);
}
NDArray reduce_stdev(const ShardedArray& x, const ReduceStdevOptions& options) {
  return aggregate("reduce_stdev", reduce_stdev, Aggregate::stdev, x, options, {}, options.ddof);
}
NDArray reduce_norm2(const ShardedArray& x, const ReduceOptions& options) {
  return reduce_twice("reduce_norm2", reduce_norm2, x, options);
}
NDArray reduce_logsumexp(const ShardedArray& x, const ReduceOptions& options) {
  return reduce_twice("reduce_logsumexp", reduce_logsumexp, x, options);
}
NDArray reduce_all(const ShardedArray& x, const ReduceOptions& options) {
  return reduce_twice("reduce_all", reduce_all, x, options);
}
NDArray reduce_any(const ShardedArray& x, const ReduceOptions& options) {
  return reduce_twice("reduce_any", reduce_any, x, options);
}
NDArray count_nonzero(const ShardedArray& x, const ReduceOptions& options) {
  return reduce_twice("count_nonzero", count_nonzero, x, options, add_each);
}

NDArray histogram(const ShardedArray& x, const HistogramOptions& options) {
  return collectively(x, "histogram", {options.bins, options.low, options.high}, [&] {
    NDArray counts = histogram(x.local(), options);
    return is_alone(x) ? counts : fold(x, counts, {[&](Range /*all*/) { return Arrays{counts}; }, add_each});
  });
}

NDArray histogram(const ShardedArray& x, const ShardedArray& weights, const HistogramOptions& options) {
  return collectively(x, "histogram", {weights, options.bins, options.low, options.high}, [&] {
    const NDArray mine = lined_up_weights(weights, x);
    if (is_alone(x)) return histogram(x.local(), mine, options);
    const auto summarise = [&](Range /*all*/) {
      return Arrays{as_partial_sum(histogram(x.local(), widened(mine), options))};
    };
    return fold(x, histogram(stand_in(x), stand_in(weights), options), {summarise, add_each});
  });
}

NDArray group_reduce(const ShardedArray& x, const ShardedArray& ids, const GroupReduceOptions& options) {
  const auto [count, kind, skip_negative, correction, skip_nan] = options;
  return collectively(x, "group_reduce", {ids, count, kind, skip_negative, correction, skip_nan}, [&] {
    const NDArray my_ids = lined_up("ids", ids, x);
    if (is_alone(x)) {
      NDArray result = group_reduce(x.local(), my_ids, options);
      check_indices(result);
      return result;
    }
    const Range none{0, 0};
    const NDArray like = group_reduce(x.local()[none], my_ids[none], options);
    const auto block_at = [&](Range range) {
      NDArray values = x.local()[range], groups = my_ids[range];
      if (options.reduction == Aggregate::prod && is_floating(like.dtype())) {
        const NDArray order = argsort(groups);
        values = take(values, order);
        groups = take(groups, order);
      }
      const auto reduce = [groups, &options](const NDArray& y, Aggregate which, bool skips) {
        NDArray result = group_reduce(y, groups, {options.count, which, options.skip_negative, 0, skips});
        check_indices(result);
        return result;
      };
      const auto expand = [groups](const NDArray& y) { return take(y, groups.astype(DType::int64), {.fill = 0}); };
      return Block{values, reduce, expand};
    };
    Fold how = aggregate_fold(options.reduction, options.correction, options.skip_nan, like.dtype(), block_at);
    how.least_block = std::max(how.least_block, *options.count);  // so that merging costs no more than the blocks do
    return fold(x, like, how);
  });
}

}  // namespace ndops
