// Batched binary search. The queries of a batch step together and without branches, so that their loads overlap. They
// start from the part of the row between the batch's extremes, which for ascending queries is a few elements.
#include "ops/search/searchsorted.hpp"

#include "ops/engine/cpu/vectorised.hpp"

namespace ndops::detail {
namespace {

constexpr std::int64_t kMinBatch = 8, kMaxBatch = 256;

template <class Bisect>
void search_batch(const Bisect& job, const Offsets<3>& at, const Offsets<3>& strides, std::int64_t size) {
  using Word = typename Bisect::Word;
  const Bisect bisect = job;  // a copy, which no store can alias
  Word bounds[kMaxBatch], lowest = ~Word{0}, highest = 0;
  Word are_below_all[kMaxBatch];
  for (std::int64_t i = 0; i < size; ++i) {
    const auto [word, is_below_all] = bisect.bound_at(at[2] + i * strides[2]);
    bounds[i] = is_below_all ? 0 : word;
    are_below_all[i] = is_below_all;
    lowest = std::min(lowest, bounds[i]);
    highest = std::max(highest, bounds[i]);
  }
  const auto* row = bisect.sorted + at[1];
  std::int64_t counts[kMaxBatch];
  const std::int64_t least = bisect.count_up_to(lowest, row, bisect.stride);
  std::fill_n(counts, size, least);
  for (std::int64_t left = bisect.count_up_to(highest, row, bisect.stride) - least; left > 0; left /= 2) {
    // The loads have a loop of their own, so that the rest is done in vectors.
    typename Bisect::T probes[kMaxBatch];
    for (std::int64_t i = 0; i < size; ++i) probes[i] = row[(counts[i] + left / 2) * bisect.stride];
    for (std::int64_t i = 0; i < size; ++i) {
      counts[i] += (left - left / 2) & -std::int64_t{bisect.codec.encode(probes[i]) <= bounds[i]};
    }
  }
  for (std::int64_t i = 0; i < size; ++i) bisect.out[at[0] + i * strides[0]] = are_below_all[i] ? 0 : counts[i];
}

}  // namespace

void helpers::searchsorted(Cpu launch, const Operand& out, const SortedRows& rows, const Operand& values, bool right) {
  searching::searchsorted(launch, out, rows, values, right, [&](const Loop<3>& loop, const auto& bisect) {
    const LoopAxis<3> run = innermost(loop);
    if (run.strides[1] != 0 || run.extent < kMinBatch) return visit_all(launch, loop, bisect);
    parallel_for(threads_for(loop.size()), loop.size(), [&](std::int64_t first, std::int64_t last, int) {
      for_each_run(loop, first, last, [&](Offsets<3> at, std::int64_t count) {
        for (; count > 0; count -= kMaxBatch) {
          vectorised([&] { search_batch(bisect, at, run.strides, std::min(count, kMaxBatch)); });
          for (const int k : {0, 2}) at[k] += kMaxBatch * run.strides[k];
        }
      });
    });
  });
}

}  // namespace ndops::detail
