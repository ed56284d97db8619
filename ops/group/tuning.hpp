// The group family's tuning constants for the GPU, chosen on an H100 with the benchmark's index/bincount-* and
// index/unique-* workloads.
#pragma once

#include <cstdint>

namespace ndops::detail::grouping {

inline constexpr int kThreads = 1024, kElementsInFlight = 8;
/// With fewer elements than this for each bin, it does not pay to privatise all the bins.
inline constexpr int kElementsPerBin = 16;

/// Groups' extremes are found from runs of this many elements, and spread over this many places of the input.
inline constexpr std::int64_t kExtremeRun = 256, kExtremeSpread = 1024;
/// A thread takes an element from each of this many runs.
inline constexpr int kExtremesInFlight = 8;

// unique by a hash table.

/// Fewer elements are sorted in less time.
inline constexpr std::int64_t kMinHashed = 1 << 12;
/// So are those that have more distinct values than this, and more than one for every so many.
inline constexpr std::int64_t kFewValues = 1 << 17, kElementsPerValue = 4;
/// The table's 16 MB stay in L2. It is given up when three quarters full, or when a key's probes run this long.
inline constexpr std::int64_t kMaxSlots = 1 << 21;
inline constexpr int kMaxProbes = 128;
inline constexpr int kInsertThreads = 256, kInsertsInFlight = 4, kRanksInFlight = 2;

}  // namespace ndops::detail::grouping
