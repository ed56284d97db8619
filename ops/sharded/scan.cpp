// Reduce-then-scan across processes: each totals its blocks, learns the total of the parts before its own, and scans
// each block from the total before it. Floats run in float64, and round once.
#include "ops/sharded/fold.hpp"

namespace ndops {

using namespace detail;
using namespace detail::sharded;

namespace {

struct Scan {
  std::function<Arrays(Range)> total;
  Merge merge;
  /// The total of nothing.
  Arrays identity;
  /// The total before a block, and then the result for each of its slices.
  std::function<NDArray(Range, const Arrays& before)> running;
};

NDArray in_scan_order(const NDArray& part, bool reverse) { return reverse ? part.flip(0) : part; }

ShardedArray scan_across(const ShardedArray& x, DType dtype, bool exclusive, bool reverse, const Scan& how) {
  const std::vector<Range> blocks = blocks_of(x.local());
  // The identity is never merged, since an infinite weight times its 0 would be NaN.
  const auto join = [&](const Arrays& a, const Arrays& b) { return a.empty() ? b : b.empty() ? a : how.merge(a, b); };
  std::vector<Arrays> totals(blocks.size() + 1);
  for (std::size_t i = 0; i < blocks.size(); ++i) totals[i + 1] = join(totals[i], how.total(blocks[i]));
  const Arrays earlier = preceding(x, reverse, totals.back(), how.merge);

  const NDArray result = allocate(x.local().shape(), dtype);
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const Arrays before = join(earlier, totals[i]);
    const NDArray running = how.running(blocks[i], before.empty() ? how.identity : before);
    in_scan_order(result, reverse)[blocks[i]].assign(running[exclusive ? Range{.stop = -1} : Range{1}]);
  }
  return split_like(x, result);
}

/// A block with one more slice before it, in the dtype of that.
NDArray seeded(const NDArray& seed, const NDArray& block) {
  NDArray both = allocate(block.shape().with(0, block.extent(0) + 1), seed.dtype());
  both[0].assign(seed);
  both[Range{1}].assign(block);
  return both;
}

NDArray slice_of(const ShardedArray& x, double value) { return full(x.shape().without(0), value); }

Arrays scaled_product(const NDArray& block) {
  const Arrays factors = normalised(block);
  return {factors[0].prod(0), factors[1].sum(0)};
}

template <class Options>
ShardedArray accumulate(const char* op, NDArray (*plain)(const NDArray&, const Options&, const Call&), Aggregate kind,
                        const ShardedArray& x, const Options& options, std::optional<DType> chosen) {
  return collectively(x, op, {options.axis, options.exclusive, options.reverse, chosen}, [&] {
    if (stays_local(x, options.axis)) return split_like(x, plain(x.local(), options, {}));
    const DType dtype = plain(stand_in(x), options, {}).dtype();
    const NDArray part = in_scan_order(x.local(), options.reverse);
    const auto block_at = [&](Range range) { return chosen ? part[range].astype(dtype) : part[range]; };
    const auto across = [&](const Scan& how) { return scan_across(x, dtype, options.exclusive, options.reverse, how); };

    if (kind == Aggregate::prod && is_floating(dtype)) {
      const auto running = [&](Range range, const Arrays& before) {
        const Arrays factors = normalised(block_at(range));
        return scaled(cumprod(seeded(before[0], factors[0]), 0), cumsum(seeded(before[1], factors[1]), 0));
      };
      return across({[&](Range range) { return scaled_product(block_at(range)); },
                     multiply_scaled,
                     {slice_of(x, 1), slice_of(x, 0)},
                     running});
    }

    const DType wide = kind == Aggregate::sum && is_floating(dtype) ? DType::float64 : dtype;
    const auto reduce = [&](const NDArray& block) {
      if (kind == Aggregate::sum) return reduce_sum(block, {.axes = 0, .dtype = wide});
      if (kind == Aggregate::prod) return reduce_prod(block, {.axes = 0, .dtype = wide});
      return kind == Aggregate::min ? block.min(0) : block.max(0);
    };
    Options forward{.axis = 0};
    if constexpr (requires { forward.dtype; }) forward.dtype = wide;
    Options first = forward;
    first.exclusive = true;
    const auto running = [&](Range range, const Arrays& before) {
      const NDArray both = seeded(before[0], block_at(range));
      return plain(both, forward, {.out = {both}});
    };
    return across({[&](Range range) { return Arrays{reduce(block_at(range))}; },
                   merge_by(reduce),
                   {plain(zeros(x.shape().with(0, 1), wide), first, {})[0]},
                   running});
  });
}

/// A stretch's total is the product of its weights, and its last result if it started from 0.
ShardedArray recur_across(const ShardedArray& x, const NDArray& given_weights, DType dtype, bool reverse) {
  const NDArray values = in_scan_order(x.local(), reverse);
  const NDArray weights = in_scan_order(given_weights.broadcast_to(values.shape()), reverse);
  const bool is_first = reverse ? x.start() + values.extent(0) == length_of(x) : x.start() == 0;
  const NDArray zero = slice_of(x, 0);
  const auto weights_at = [&](Range range) {
    NDArray block = weights[range].astype(DType::float64);
    if (is_first && range.start == 0) block[0].fill(0);  // the first weight is not used, even if it is NaN
    return block;
  };
  const auto running = [&](Range range, const Arrays& before) {
    return cumsumprod(seeded(before[2], values[range]), seeded(zero, weights_at(range)), {.axis = 0});
  };
  const auto total = [&](Range range) {
    const NDArray block = weights_at(range);
    const Arrays product = scaled_product(block);
    return Arrays{product[0], product[1], copy(cumsumprod(values[range], block, {.axis = 0})[-1])};
  };
  const auto merge = [](const Arrays& a, const Arrays& b) {
    Arrays merged = multiply_scaled(a, b);
    merged.push_back(b[2] + scaled(a[2] * b[0], b[1]));
    return merged;
  };
  return scan_across(x, dtype, false, reverse, {total, merge, {slice_of(x, 1), zero, zero}, running});
}

}  // namespace

ShardedArray cumsum(const ShardedArray& x, const CumsumOptions& options) {
  return accumulate("cumsum", cumsum, Aggregate::sum, x, options, options.dtype);
}
ShardedArray cumprod(const ShardedArray& x, const CumprodOptions& options) {
  return accumulate("cumprod", cumprod, Aggregate::prod, x, options, options.dtype);
}
ShardedArray cummin(const ShardedArray& x, const CumminOptions& options) {
  return accumulate("cummin", cummin, Aggregate::min, x, options, {});
}
ShardedArray cummax(const ShardedArray& x, const CummaxOptions& options) {
  return accumulate("cummax", cummax, Aggregate::max, x, options, {});
}

ShardedArray cumsumprod(const ShardedArray& values, const ShardedArray& weights, const CumsumprodOptions& options) {
  return collectively(values, "cumsumprod", {weights, options.axis, options.reverse}, [&] {
    const NDArray mine = lined_up_weights(weights, values);
    if (stays_local(values, options.axis)) return split_like(values, cumsumprod(values.local(), mine, options));
    const DType dtype = cumsumprod(stand_in(values), stand_in(weights), options).dtype();
    return recur_across(values, mine, dtype, options.reverse);
  });
}

ShardedArray cumsumprod(const ShardedArray& values, double weight, const CumsumprodOptions& options) {
  return collectively(values, "cumsumprod", {weight, options.axis, options.reverse}, [&] {
    if (stays_local(values, options.axis)) return split_like(values, cumsumprod(values.local(), weight, options));
    const DType dtype = cumsumprod(stand_in(values), weight, options).dtype();
    return recur_across(values, NDArray::scalar(weight, promote(dtype, DType::float32)), dtype, options.reverse);
  });
}

}  // namespace ndops
