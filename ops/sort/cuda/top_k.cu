// Chooses the algorithm for a top_k by size and stride, and stages its operands if that needs dense rows.
#include "ops/engine/cuda/launch.cuh"
#include "ops/engine/staging.hpp"
#include "ops/sort/cuda/algorithms.cuh"
#include "ops/sort/cuda/top_k.cuh"
#include "ops/sort/rows.hpp"

namespace ndops::detail::selecting {
namespace {

using Algorithm = void (*)(Cuda, const SortJob&);
using sorting::kMaxShortLength;

/// Whether neighbouring rows lie closer together than a row's own elements.
bool has_columns(const SortJob& job) {
  const SortRows rows(job);
  const int fastest = rows.starts.fastest(kKeys);
  return fastest >= 0 && std::abs(rows.starts[fastest].strides[kKeys]) < std::abs(rows.row.strides[kKeys]);
}

bool is_worth_selecting(const SortJob& job) {
  const int per_kept = job.kept() < kManyKept ? 0 : kMinLengthPerKeptByte * size_of(job.keys.dtype);
  return job.kept() * std::max(per_kept, min_length_per_kept(job.length())) <= job.length() &&
         job.length() <= kMaxLength;
}

/// An algorithm that reads the keys where they lie, or null.
Algorithm for_any_strides(const SortJob& job) {
  const std::int64_t length = job.length(), kept = job.kept(), rows = job.keys.size() / length;
  const int width = size_of(job.keys.dtype);
  const bool columns = has_columns(job);
  // A thread takes twice as long over keys of 32 bits, so the alternatives for dense rows catch up sooner.
  const int longest = width == 4 && !columns ? kMaxThreadLength / 2 : kMaxThreadLength;
  const bool suits_thread = length >= kMinThreadLength && length > kept * width && length <= longest;
  if (suits_thread && width <= 4 && kept <= kMaxKeptByThread && rows >= kRowsToFillWithThreads) return top_k_in_threads;
  const bool thin = kept <= kMaxRounds && kept * kMinColumnLengthPerRound <= length;
  return columns && thin && length >= kMinRoundsLength && length <= kMaxLengthForRounds ? top_k_in_rounds : nullptr;
}

/// Null where sorting is as fast.
Algorithm for_dense_rows(const SortJob& job) {
  const std::int64_t length = job.length(), rows = job.keys.size() / length;
  const bool fills_warps = length <= kMaxShortLength || rows >= kRowsToFillWithWarps;
  if (job.kept() <= kMaxRounds && length >= kMinRoundsLength && length <= kMaxLengthForRounds && fills_warps)
    return top_k_in_rounds;
  if (length < kMinBlockLength) return nullptr;
  const bool fills_blocks = length <= kAlwaysOneBlock || 2 * rows >= device_limits().multiprocessors;
  return fills_blocks && fits_one_block(job) ? top_k_in_blocks : top_k_in_grid;
}

}  // namespace

bool try_top_k(Cuda launch, const SortJob& job) {
  if (!is_worth_selecting(job)) return false;
  if (const Algorithm select = for_any_strides(job)) {
    select(launch, job);
    return true;
  }
  const Algorithm select = for_dense_rows(job);
  if (select == nullptr) return false;
  const auto staged = [&](const Operand& array) { return Staged(launch, array, in_rows_along(array, job.axis)); };
  const Staged keys = staged(job.keys), kept_keys = staged(*job.sorted_keys), positions = staged(*job.sorted_values);
  select(launch, {keys.load(), job.axis, job.descending, &kept_keys.operand(), &positions.operand()});
  kept_keys.store();
  positions.store();
  return true;
}

}  // namespace ndops::detail::selecting
