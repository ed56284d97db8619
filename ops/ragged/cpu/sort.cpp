// Sorts of ragged rows. A thread takes the rows that end in its tiles, by vqsort; long rows go to the dense sort.
#include <hwy/contrib/sort/vqsort.h>

#include <ndops/type_switch.hpp>

#include "ops/element/key_codec.hpp"
#include "ops/ragged/tiles.hpp"
#include "ops/ragged/top_k.hpp"
#include "ops/ragged/tuning.hpp"
#include "ops/sort/helpers.hpp"

namespace ndops::detail {
namespace {

using namespace ragged;

template <class T>
void sort_keys(const RaggedSort& job, RowSpan row, KeyCodec<Wrapping<T>> codec, Wrapping<T>* words) {
  const T* keys = job.keys.as<T>() + row.begin;
  std::transform(keys, keys + row.size(), words, [codec](T key) { return codec.encode(key); });
  hwy::VQSort(words, row.size(), hwy::SortAscending());
  std::transform(words, words + row.size(), job.sorted_keys->as<T>() + row.begin,
                 [codec](Wrapping<T> word) { return static_cast<T>(codec.decode(word)); });
}

/// A key above its position, which makes any sort stable.
template <class T>
using Pair = std::conditional_t<sizeof(T) == 8, hwy::uint128_t, std::uint64_t>;

template <class T>
void sort_positions(const RaggedSort& job, RowSpan row, KeyCodec<Wrapping<T>> codec, Pair<T>* pairs) {
  const T* keys = job.keys.as<T>() + row.begin;
  for (std::uint64_t i = 0, count = row.size(); i < count; ++i) {
    if constexpr (sizeof(T) == 8) pairs[i] = {.lo = i, .hi = codec.ordered_key(keys[i])};
    else pairs[i] = std::uint64_t{codec.ordered_key(keys[i])} << 32 | i;
  }
  hwy::VQSort(pairs, row.size(), hwy::SortAscending());
  const auto write = [&]<class Index>(Index* out) {
    std::transform(pairs, pairs + row.size(), out + row.begin, [first = row.begin](Pair<T> pair) {
      if constexpr (sizeof(T) == 8) return static_cast<Index>(first + pair.lo);
      else return static_cast<Index>(first + static_cast<std::uint32_t>(pair));
    });
  };
  if (job.positions->dtype == DType::int32) write(job.positions->as<std::int32_t>());
  else write(job.positions->as<std::int64_t>());
}

void sort_long_row(Cpu launch, const RaggedSort& job, RowSpan row) {
  const ScratchScope scope(*launch);
  const ShapeInfo layout({row.size()});
  const Operand keys = job.keys.view(layout, row.begin);
  const Operand out = (job.positions != nullptr ? job.positions : job.sorted_keys)->view(layout, row.begin);
  if (job.positions == nullptr) return helpers::sort(launch, {keys, 0, job.descending, &out, nullptr});
  helpers::sort(launch, {keys, 0, job.descending, nullptr, &out});
  visit_all(launch, counted_loop(row.size()), [&, width = size_of(out.dtype)](const Offsets<1>&, std::int64_t i) {
    store_bits(out.data, width, i, load_bits(out.data, width, i) + row.begin);
  });
}

}  // namespace

void helpers::ragged_sort(Cpu launch, const RaggedSort& job) {
  const Tiles tiles = cut_into_tiles(launch, job.rows, kCpuTile);
  std::int64_t longest = 0;
  for (std::int64_t row = 0; row < job.rows.count; ++row) {
    if (job.rows[row].size() > kMaxThreadRow) sort_long_row(launch, job, job.rows[row]);
    else longest = std::max(longest, job.rows[row].size());
  }
  const int threads = threads_for(job.rows.length * ceil_log2(longest + 1));
  switch_width(job.keys.dtype, [&]<class T>(T) {
    const KeyCodec<Wrapping<T>> codec(job.keys.dtype, job.descending);
    const std::int64_t pitch = round_up(longest, 64);
    auto* buffers = launch->scratch<Pair<T>>(threads * pitch);
    parallel_for(threads, tiles.count, [&](std::int64_t first, std::int64_t last, int thread) {
      Pair<T>* buffer = buffers + thread * pitch;
      for (std::int64_t number = tiles[first].first_row; number < tiles[last - 1].end_row; ++number) {
        const RowSpan row = job.rows[number];
        if (row.size() == 0 || row.size() > kMaxThreadRow) continue;
        if (job.positions != nullptr) sort_positions<T>(job, row, codec, buffer);
        else sort_keys<T>(job, row, codec, reinterpret_cast<Wrapping<T>*>(buffer));
      }
    });
  });
}

void helpers::ragged_top_k(Cpu launch, const RaggedTopK& job) { top_k_by_sorting(launch, job); }

}  // namespace ndops::detail
