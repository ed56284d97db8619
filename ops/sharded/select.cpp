// Finding elements across processes: the first k, quantiles, the extremes and the nonzero ones.
#include <algorithm>
#include <cmath>

#include "ops/declare/declare.hpp"
#include "ops/sharded/arrange.hpp"
#include "ops/sharded/fold.hpp"

namespace ndops {

using namespace detail;
using namespace detail::sharded;

namespace {

/// The candidates are each part's first k. They meet along a binomial tree, where k of each two lists go on. The
/// earlier part's come first, so ties keep their order.
TopKResult top_k_across(const ShardedArray& x, const TopKOptions& options) {
  const Communicator& world = x.communicator();
  const auto first_k = [&](const NDArray& y) {
    return top_k(y, {std::min(*options.k, y.extent(0)), 0, options.largest, DType::int64, options.skip_nan});
  };
  const auto inbox_for = [&](int first, int parts) -> TopKResult {
    const std::int64_t length = x.offsets()[std::min(first + parts, world.size())] - x.offsets()[first];
    const Shape shape = x.shape().with(0, std::min(*options.k, length));
    return {world.processes().inbox(shape, x.dtype()), world.processes().inbox(shape, options.index_dtype)};
  };
  TopKResult best = first_k(x.local());
  best.indices = (best.indices + x.start()).astype(options.index_dtype);
  const int me = world.rank();
  for (int step = 1; step < world.size(); step *= 2) {
    if (me % (2 * step) == step) {
      world.processes().exchange({{me - step, best.values}, {me - step, best.indices}}, {});
    } else if (me % (2 * step) == 0 && me + step < world.size()) {
      const TopKResult later = inbox_for(me + step, step);
      world.processes().exchange({}, {{me + step, later.values}, {me + step, later.indices}});
      const TopKResult both = first_k(concat({best.values, later.values}));
      best = {both.values, take_along_axis(concat({best.indices, later.indices}), both.indices, {.axis = 0})};
    } else {
      world.processes().exchange({}, {});
    }
  }
  if (me != 0) best = inbox_for(0, world.size());
  broadcast(best.values, 0, world);
  broadcast(best.indices, 0, world);
  return best;
}

/// How many elements of each sorted row, over all the processes, are below each of that row's values.
Vector count_below(const NDArray& rows, const NDArray& values, Channel& channel) {
  Vector counts = searchsorted(rows, values).to_vector<std::int64_t>();
  channel.sum(counts);
  return counts;
}

/// The elements at some places of each row, if the processes' sorted rows were merged. Radix select: it fixes each
/// one's key a digit at a time, by counting the elements below every candidate for that digit.
NDArray select_places(const NDArray& rows, const Vector& places, Channel& channel) {
  const DType dtype = rows.dtype();
  const KeyCodec<std::uint64_t> codec(dtype, false);
  const auto elements_of = [&](std::vector<std::uint64_t> keys) {
    for (std::uint64_t& key : keys) key = codec.decode(key);
    const NDArray bits = cast(NDArray::from(keys), {bits_dtype(dtype)}, {.context = Context::cpu()});
    return view_as(bits, dtype).reshape({rows.extent(0), -1});
  };
  // Wider digits take fewer rounds, but more counts.
  const int digit_bits = places.size() <= 1024 ? 4 : 1;
  const std::size_t digits = (1U << digit_bits) - 1;
  std::vector<std::uint64_t> keys(places.size()), candidates(places.size() * digits);
  for (int shift = 64 - digit_bits; shift >= codec.spare_bits(); shift -= digit_bits) {
    for (std::size_t i = 0; i < candidates.size(); ++i) candidates[i] = keys[i / digits] | (i % digits + 1) << shift;
    const Vector below = count_below(rows, elements_of(candidates), channel);
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      if (below[i] <= places[i / digits]) keys[i / digits] = candidates[i];
    }
  }
  return elements_of(keys);
}

/// The places of the two elements that a quantile lies between, and how far it lies from the first.
struct Between {
  Between(double q, std::int64_t count, Interpolation interpolation) {
    double position = q * static_cast<double>(std::max<std::int64_t>(count - 1, 0));
    if (interpolation == Interpolation::nearest) position = std::rint(position);
    low = static_cast<std::int64_t>(position);
    fraction = position - static_cast<double>(low);
    high = fraction > 0 ? low + 1 : low;
  }
  std::int64_t low, high;
  double fraction;
};

NDArray quantiles_across(const ShardedArray& x, const QuantileOptions& options) {
  NDArray like = quantile(stand_in(x), options);
  if (length_of(x) == 0 || like.size() == 0) return like;
  Channel& channel = x.communicator().processes().channel;
  const std::vector<double>& qs = *options.q;
  const NDArray columns = as_matrix(x.dtype() == DType::boolean ? x.local().astype(DType::uint8) : x.local());
  const NDArray rows = sort(columns.transpose());
  const std::int64_t row_count = rows.extent(0);

  Vector counts(row_count, length_of(x)), places;
  if (is_floating(x.dtype())) counts = count_below(rows, full({row_count, 1}, NAN, x.dtype()), channel);
  for (std::int64_t& count : counts) {
    if (!options.skip_nan && count < length_of(x)) count = 0;
    for (const double q : qs) {
      const Between between(q, count, options.interpolation);
      places.insert(places.end(), {between.low, between.high});
    }
  }
  const NDArray pairs = select_places(rows, places, channel).reshape({row_count, -1, 2});

  // The plain op interpolates, so that it rounds alike. Neighbouring rows with equally many numbers share a call.
  const NDArray result = full({std::ssize(qs), row_count}, NAN, like.dtype());
  for (std::int64_t first = 0, last = 0; first < row_count; first = last) {
    while (last < row_count && counts[last] == counts[first]) ++last;
    for (std::size_t i = 0; counts[first] > 0 && i < qs.size(); ++i) {
      const double fraction = Between(qs[i], counts[first], options.interpolation).fraction;
      quantile(pairs.slice(Range{first, last}, i), {.q = {fraction}, .interpolation = options.interpolation},
               {.out = {result.slice(Range{i, i + 1}, Range{first, last})}});
    }
  }
  return result.reshape(like.shape());
}

/// The extreme over some axes, and the position of its first occurrence. A TAD of NaNs alone gives NaN, since other
/// parts may have numbers.
Arrays find_extreme(const NDArray& x, const Axes& axes, bool largest, bool skip_nan) {
  const ReduceOptions options{.axes = axes, .keep_dims = true, .skip_nan = skip_nan};
  const NDArray best = largest ? reduce_max(x, options) : reduce_min(x, options);
  if (skip_nan) return {best, (x == best).argmax(axes, true)};
  return {best, largest ? x.argmax(axes, true) : x.argmin(axes, true)};
}

NDArray extreme_position(const char* op, const ShardedArray& x, const ArgmaxOptions& options, bool largest) {
  const auto plain = [&](const NDArray& y, const ArgmaxOptions& chosen) {
    NDArray positions = largest ? argmax(y, chosen) : argmin(y, chosen);
    check_indices(positions);
    return positions;
  };
  return collectively(x, op, {options.axes, options.keep_dims, options.skip_nan}, [&] {
    check_crosses_split(x, options.axes);
    if (is_alone(x)) return plain(x.local(), options);
    NDArray like = plain(stand_in(x), options);
    if (like.size() == 0) return like;
    const auto summarise = [&](Range /*all*/) {
      const Arrays found = find_extreme(x.local(), options.axes, largest, options.skip_nan);
      return Arrays{found[0], found[1] + x.start() * (slice_size(x.local()) / like.size())};
    };
    const auto merge = [&](const Arrays& a, const Arrays& b) {
      const Arrays found = find_extreme(stack({a[0], b[0]}), 0, largest, options.skip_nan);
      return Arrays{found[0][0], where(found[1][0] == 0, a[1], b[1])};
    };
    const auto finish = [&](const Arrays& total) {
      plain(total[0].expand_dims(0), {.axes = 0, .skip_nan = options.skip_nan});  // throws if nothing was left
      return total[1];
    };
    return fold(x, like, {summarise, merge, finish});
  });
}

}  // namespace

TopKResult top_k(const ShardedArray& x, const TopKOptions& options) {
  const Signature arguments(options.k, options.axis, options.largest, options.index_dtype, options.skip_nan);
  return collectively(x, "top_k", arguments, [&] {
    check_crosses_split(x, options.axis);
    if (is_alone(x) || !options.k.has_value()) return top_k(x.local(), options);
    if (*options.k < 0 || *options.k > length_of(x))
      fail<ArgumentError>("'k' must be from 0 to {}, the extent of axis 0 of 'x', got {}", length_of(x), *options.k);
    checked_index_dtype(options.index_dtype, length_of(x));
    return top_k_across(x, options);
  });
}

NDArray quantile(const ShardedArray& x, const QuantileOptions& options) {
  return collectively(x, "quantile", {options.q, options.axis, options.interpolation, options.skip_nan}, [&] {
    check_crosses_split(x, options.axis);
    return is_alone(x) ? quantile(x.local(), options) : quantiles_across(x, options);
  });
}

NDArray median(const ShardedArray& x, const MedianOptions& options) {
  return collectively(x, "median", {options.axis, options.skip_nan, options.keep_dims}, [&] {
    check_crosses_split(x, options.axis);
    if (is_alone(x)) return median(x.local(), options);
    const NDArray middle = quantiles_across(x, {.q = {0.5}, .axis = 0, .skip_nan = options.skip_nan});
    return options.keep_dims ? middle : middle[0];
  });
}

NDArray argmax(const ShardedArray& x, const ArgmaxOptions& options) {
  return extreme_position("argmax", x, options, true);
}
NDArray argmin(const ShardedArray& x, const ArgminOptions& options) {
  return extreme_position("argmin", x, options, false);
}

ShardedArray nonzero(const ShardedArray& x, const NonzeroOptions& options) {
  return collectively(x, "nonzero", {options.row_order, options.index_dtype}, [&] {
    if (!options.row_order) throw ArgumentError("'row_order' must be true, since the result is split along axis 0");
    checked_index_dtype(options.index_dtype, length_of(x));
    const NDArray coordinates = nonzero(x.local(), options);
    if (x.start() > 0 && coordinates.size() > 0) coordinates.slice(all, 0) += x.start();
    return ShardedArray(coordinates, x.communicator());
  });
}

}  // namespace ndops
