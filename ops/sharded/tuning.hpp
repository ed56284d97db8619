// The constants of the sharded ops. Most follow from the bounds on balance and memory, and not from a machine's speed.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ndops::detail::sharded {

/// A sorted part's length has a relative deviation of 1 / sqrt(samples), so 10% is more than six deviations.
inline constexpr std::int64_t kSamplesPerProcess = 4096;

/// A process arranges its keys in this many runs, and sorts what it receives in this many buckets. A local sort's
/// scratch is then a fraction of a part, which keeps the peak under four parts. On 8 cores of a Xeon, 16 buckets sort
/// no faster, and 64 slower.
inline constexpr int kRuns = 4, kBucketsPerProcess = 4;

/// One thread partitions keys in about a quarter of the time that it takes to sort them, on an EPYC with AVX-512. With
/// more threads than this, a parallel sort is the quicker.
inline constexpr int kMaxThreadsToPartition = 4;

/// The keys that are partitioned at a time, in L2.
inline constexpr std::size_t kPartitionTile = 1 << 15;

/// Work in float64 goes by blocks of a sixteenth of a part, within these bounds on their elements.
inline constexpr std::int64_t kBlocksPerPart = 16, kMinBlock = 1 << 14, kMaxBlock = 1 << 22;

/// MPI counts in an int, so longer messages are cut.
inline constexpr std::int64_t kMaxMessageBytes = 1 << 30;

}  // namespace ndops::detail::sharded
