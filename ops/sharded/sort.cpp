// Sample sort across processes, with one exchange.
//
// 1. All take the same splitters from a stratified sample. They cut the keys into a few buckets for each process.
// 2. Each process arranges its keys by bucket, and all learn the counts.
// 3. The keys that equal a splitter are shared between its two buckets, in their order, as evens those out. So repeated
//    keys neither upset the balance nor change places.
// 4. Each bucket goes to its process, which sorts it.
#include <algorithm>

#include "ops/declare/declare.hpp"
#include "ops/sharded/arrange.hpp"
#include "ops/sharded/tuning.hpp"

namespace ndops {

using namespace detail;
using namespace detail::sharded;

namespace {

/// Whether equal keys may end on different processes.
enum class EqualKeys : std::uint8_t { may_part, stay_together };

Splitters choose_splitters(const ShardedArray& keys, const KeyOrder& order, int buckets) {
  const std::int64_t length = length_of(keys),
                     count = std::min(length, kSamplesPerProcess * keys.communicator().size());
  Vector positions, sample(count);
  std::int64_t earlier = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t first = even_start(length, i, count), stratum = even_start(length, i + 1, count) - first;
    const auto jitter = static_cast<std::int64_t>(Signature(i, length).hash() % stratum);
    const std::int64_t position = first + jitter - keys.start();
    if (position < 0) ++earlier;
    else if (position < keys.local().size()) positions.push_back(position);
  }
  std::ranges::copy(order.words_at(keys.local(), positions), sample.begin() + earlier);
  keys.communicator().processes().channel.sum(sample);  // the others' places hold zeros

  const NDArray sorted = sort(view_as(NDArray::from(sample), DType::uint64), {}, {.context = Context::cpu()});
  const auto words = sorted.read<std::uint64_t>();
  Splitters splitters;
  for (int bucket = 1; bucket < buckets; ++bucket) {
    const std::uint64_t word = words(even_start(count, bucket, buckets));
    splitters.push_back({word, std::ranges::equal_range(words.span(), word).size() > 1});
  }
  return splitters;
}

/// Where each bucket starts in each run of each process, which is `cuts[process * kRuns + run][bucket]`. `ends` has
/// what `arrange` gave for each run, and then its length.
std::vector<Vector> cut_runs(const Vector& ends, int buckets, std::int64_t length, EqualKeys equal_keys) {
  const std::size_t stride = 2 * buckets - 1;
  std::vector<Vector> cuts(ends.size() / stride, Vector(buckets + 1));
  for (int bucket = 1; bucket <= buckets; ++bucket) {
    const auto ends_in = [&](std::size_t run) { return &ends[run * stride + 2 * (bucket - 1)]; };
    std::int64_t missing = even_start(length, bucket, buckets);
    for (std::size_t run = 0; run < cuts.size(); ++run) missing -= cuts[run][bucket] = ends_in(run)[0];
    for (std::size_t run = 0; equal_keys == EqualKeys::may_part && missing > 0 && run < cuts.size(); ++run) {
      const std::int64_t taken = std::min(missing, ends_in(run)[1] - ends_in(run)[0]);
      cuts[run][bucket] += taken;
      missing -= taken;
    }
  }
  return cuts;
}

Arrays slices(const Arrays& arrays, std::int64_t first, std::int64_t last) {
  Arrays views;
  for (const NDArray& array : arrays) views.push_back(array[Range{first, last}]);
  return views;
}

/// Sorts a vector of keys, and the values that line up with them, if any. Those are dropped as soon as they are copied.
std::vector<ShardedArray> sample_sort(const ShardedArray& keys, std::optional<NDArray> values, bool descending,
                                      EqualKeys equal_keys = EqualKeys::may_part) {
  const Communicator& world = keys.communicator();
  Processes& processes = world.processes();
  const int me = world.rank(), buckets = world.size() * kBucketsPerProcess;
  const KeyOrder order{keys.dtype(), descending, values.has_value()};
  Arrays inputs{keys.local()}, arranged, received;
  if (values) inputs.push_back(*std::move(values));
  std::vector<ShardedArray> results;
  if (length_of(keys) == 0) {
    for (const NDArray& input : inputs) results.emplace_back(input, world, keys.offsets());
    return results;
  }

  const Splitters splitters = choose_splitters(keys, order, buckets);
  const Vector runs = even_offsets(keys.local().size(), kRuns);
  for (const NDArray& input : inputs) arranged.push_back(allocate(input.shape(), input.dtype()));
  Vector ends;
  for (int run = 0; run < kRuns; ++run) {
    const std::int64_t first = runs[run], last = runs[run + 1];
    const Vector found = arrange(slices(inputs, first, last), slices(arranged, first, last), order, splitters);
    ends.insert(ends.end(), found.begin(), found.end());
    ends.push_back(last - first);
  }
  inputs.clear();

  const std::vector<Vector> cuts = cut_runs(processes.channel.all_gather(ends), buckets, length_of(keys), equal_keys);
  Vector starts(buckets + 1), offsets;
  for (int bucket = 0; bucket <= buckets; ++bucket) {
    for (const Vector& cut : cuts) starts[bucket] += cut[bucket];
    if (bucket % kBucketsPerProcess == 0) offsets.push_back(starts[bucket]);
  }

  for (const NDArray& array : arranged)
    received.push_back(processes.inbox({offsets[me + 1] - offsets[me]}, array.dtype()));
  Processes::Transfers sends, receives;
  std::int64_t filled = 0;
  for (int bucket = 0; bucket < buckets; ++bucket) {
    const int owner = bucket / kBucketsPerProcess;
    for (int run = 0; run < kRuns; ++run) {
      const Vector& cut = cuts[me * kRuns + run];
      for (const NDArray& piece : slices(arranged, runs[run] + cut[bucket], runs[run] + cut[bucket + 1]))
        sends.push_back({owner, piece});
    }
    for (int run = 0; owner == me && run < std::ssize(cuts); ++run) {
      const std::int64_t first = std::exchange(filled, filled + cuts[run][bucket + 1] - cuts[run][bucket]);
      for (const NDArray& piece : slices(received, first, filled)) receives.push_back({run / kRuns, piece});
    }
  }
  arranged.clear();
  processes.exchange(std::exchange(sends, {}), receives);

  for (int bucket = me * kBucketsPerProcess; bucket < (me + 1) * kBucketsPerProcess; ++bucket) {
    const Arrays pieces = slices(received, starts[bucket] - offsets[me], starts[bucket + 1] - offsets[me]);
    sort_locally(pieces, pieces, order);
  }
  for (const NDArray& array : received) results.emplace_back(array, world, offsets);
  return results;
}

/// Sorts along axis 0. The columns of a matrix take turns, and each is then split evenly, so that they line up.
std::vector<ShardedArray> sort_columns(const ShardedArray& keys, std::optional<NDArray> values, bool descending) {
  if (keys.local().rank() == 1) return sample_sort(keys, std::move(values), descending);
  const Communicator& world = keys.communicator();
  const Vector offsets = even_offsets(length_of(keys), world.size());
  const Shape shape = keys.shape().with(0, offsets[world.rank() + 1] - offsets[world.rank()]);
  Arrays inputs{as_matrix(keys.local())};
  if (values) inputs.push_back(as_matrix(*values));
  std::vector<ShardedArray> results;
  for (const NDArray& input : inputs) results.emplace_back(allocate(shape, input.dtype()), world, offsets);
  for (std::int64_t column = 0; column < inputs[0].extent(1); ++column) {
    const auto sorted = sample_sort({inputs[0].slice(all, column), world, keys.offsets()},
                                    values ? std::optional(inputs[1].slice(all, column)) : std::nullopt, descending);
    for (std::size_t i = 0; i < sorted.size(); ++i)
      as_matrix(results[i].local()).slice(all, column).assign(resplit(sorted[i], offsets));
  }
  return results;
}

}  // namespace

ShardedArray sort(const ShardedArray& x, const SortOptions& options) {
  return collectively(x, "sort", {options.axis, options.descending}, [&] {
    if (stays_local(x, options.axis)) return split_like(x, sort(x.local(), options));
    std::ignore = sort(stand_in(x), options);
    return sort_columns(x, std::nullopt, options.descending)[0];
  });
}

ShardedArray argsort(const ShardedArray& x, const ArgsortOptions& options) {
  return collectively(x, "argsort", {options.axis, options.descending, options.index_dtype}, [&] {
    if (stays_local(x, options.axis)) return split_like(x, argsort(x.local(), options));
    const DType dtype = checked_index_dtype(argsort(stand_in(x), options).dtype(), length_of(x));
    const Shape& shape = x.local().shape();
    NDArray positions = arange({.start = x.start(), .stop = x.start() + shape[0], .dtype = dtype})
                            .reshape(Shape::filled(shape.size(), 1).with(0, shape[0]))
                            .broadcast_to(shape);
    return sort_columns(x, std::move(positions), options.descending)[1];
  });
}

ShardedSortByKeyResult sort_by_key(const ShardedArray& keys, const ShardedArray& values, const SortOptions& options) {
  return collectively(keys, "sort_by_key", {values, options.axis, options.descending}, [&]() -> ShardedSortByKeyResult {
    if (values.shape() != keys.shape())
      fail<ShapeError>("'values' must have the shape of 'keys', {}, got {}", keys.shape(), values.shape());
    if (stays_local(keys, options.axis)) {
      const SortByKeyResult sorted = sort_by_key(keys.local(), lined_up("values", values, keys), options);
      return {split_like(keys, sorted.keys), split_like(keys, sorted.values)};
    }
    std::ignore = sort_by_key(stand_in(keys), stand_in(values), options);
    const auto sorted = sort_columns(keys, lined_up("values", values, keys), options.descending);
    return {sorted[0], sorted[1]};
  });
}

// Only each part's distinct values are exchanged, with their counts.
ShardedUniqueCountsResult unique_counts(const ShardedArray& x) {
  return collectively(x, "unique_counts", {}, [&] {
    const Communicator& world = x.communicator();
    UniqueCountsResult found = unique_counts(x.local());
    if (!is_alone(x)) {
      const auto sorted =
          sample_sort({std::move(found.values), world}, std::move(found.counts), false, EqualKeys::stay_together);
      const RunsResult equal = runs(sorted[0].local());
      // Of zeros and NaNs with different bits, the plain op chooses.
      found = {is_floating(x.dtype()) ? unique_values(sorted[0].local()) : equal.values,
               ragged_reduce(sorted[1].local(), equal.offsets)};
    }
    const ShardedArray values(found.values, world);
    return ShardedUniqueCountsResult{values, split_like(values, found.counts)};
  });
}

}  // namespace ndops
