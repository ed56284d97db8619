// A run is sorted, and searched for the splitters. So that a CPU with few threads need not sort each key twice, it
// partitions keys that carry nothing, which takes a fraction of that time.
#include "ops/sharded/arrange.hpp"

#include <algorithm>

#include "ops/sharded/cpu/partition.hpp"
#include "ops/sharded/tuning.hpp"

namespace ndops::detail::sharded {
namespace {

/// A 64-ary search for both ends of every splitter's keys at once. `searchsorted` knows only one of the sorts' orders.
Vector search(const NDArray& sorted, const KeyOrder& order, const Splitters& splitters) {
  constexpr int kProbes = 63;
  Vector low(2 * splitters.size(), 0), high(low.size(), sorted.size());
  Vector positions(low.size() * kProbes);
  while (low != high) {
    for (std::size_t i = 0; i < positions.size(); ++i) {
      const std::int64_t first = low[i / kProbes], count = high[i / kProbes] - first;
      const auto probe = static_cast<std::int64_t>(i % kProbes) + 1;
      positions[i] = std::min(first + even_start(count, probe, kProbes + 1), sorted.size() - 1);
    }
    const std::vector<std::uint64_t> words = order.words_at(sorted, positions);
    for (std::size_t i = 0; i < positions.size(); ++i) {
      const std::size_t end = i / kProbes;
      const std::uint64_t splitter = splitters[end / 2].word;
      const bool is_before = end % 2 == 0 ? words[i] < splitter : words[i] <= splitter;
      if (is_before) low[end] = std::max(low[end], positions[i] + 1);
      else high[end] = std::min(high[end], positions[i]);
    }
  }
  return low;
}

/// The keys that equal a splitter lie between it and the next word. Setting them apart costs one more pass.
template <class Word>
Vector partition_keys(const NDArray& from, const NDArray& to, const KeyOrder& order, const Splitters& splitters) {
  std::vector<Word> ends, bounds;
  for (const Splitter& splitter : splitters) {
    const auto word = static_cast<Word>(splitter.word >> (64 - 8 * sizeof(Word)));
    ends.insert(ends.end(), {word, static_cast<Word>(splitter.repeats ? word + 1 : word)});
  }
  bounds = ends;
  std::ranges::sort(bounds);
  bounds.erase(std::unique(bounds.begin(), bounds.end()), bounds.end());

  constexpr DType kWord = dtype_of<Word>;
  const auto keys = view_as(from.contiguous(), kWord).read<Word>();
  const auto spare = allocate(to.shape(), kWord).write<Word>(), target = view_as(to, kWord).write<Word>();
  const Vector below = partition<Word>(keys.span(), order.codec<Word>(), bounds, spare.data(), target.data());
  Vector places;
  for (std::size_t i = 0; i < ends.size(); ++i) {
    const bool has_wrapped = i % 2 == 1 && ends[i] < ends[i - 1];
    places.push_back(has_wrapped ? to.size() : below[std::ranges::lower_bound(bounds, ends[i]) - bounds.begin()]);
  }
  return places;
}

}  // namespace

std::vector<std::uint64_t> KeyOrder::words_at(const NDArray& keys, const Vector& positions) const {
  if (positions.empty()) return {};
  const NDArray taken = take(keys, NDArray::from(positions));
  std::vector<std::uint64_t> words = view_as(taken, bits_dtype(dtype)).to_vector<std::uint64_t>();
  const KeyCodec<std::uint64_t> wide = codec<std::uint64_t>();
  for (std::uint64_t& word : words) word = wide.ordered_key(word);
  return words;
}

void sort_locally(const Arrays& from, const Arrays& to, const KeyOrder& order) {
  if (order.carries_values) sort_by_key(from[0], from[1], {.descending = order.descending}, {.out = to});
  else sort(from[0], {.descending = order.descending}, {.out = to});
}

Vector arrange(const Arrays& from, const Arrays& to, const KeyOrder& order, const Splitters& splitters) {
  const bool has_few_threads = !Context::current().device().is_cuda() && cpu_threads() <= kMaxThreadsToPartition;
  // Narrow keys sort by counting, which is as quick.
  if (has_few_threads && !order.carries_values && size_of(order.dtype) >= 4) {
    return switch_word(order.dtype,
                       [&]<class Word>(Word) { return partition_keys<Word>(from[0], to[0], order, splitters); });
  }
  sort_locally(from, to, order);
  return search(to[0], order, splitters);
}

}  // namespace ndops::detail::sharded
