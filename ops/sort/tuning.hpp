// The sort family's tuning constants. None changes a result.
//
// The GPU's were chosen on an H100, and the CPU's on two cores of an AMD EPYC with AVX2. Each section names the
// benchmark's workloads, or its suites, that time it.
#pragma once

#include <cstdint>

namespace ndops::detail::sorting {

// Choosing a sort on the GPU: the `lengths` suite, sort-1d-f16 and sort-1d-u8.

/// One warp sorts a row this short quickly enough that an enumeration sort gains nothing.
inline constexpr int kQuickForOneWarp = 128;
/// Up to this length a row gets one block, even if that leaves most of the GPU idle.
inline constexpr int kAlwaysOneBlock = 8192;
/// Counting pays once a row is this much longer than its table of counts.
inline constexpr int kKeysPerCount = 16;

// The warp network: sort-rows-32 to sort-rows-1000, sort-cols-1024 and argsort-rows-1000.

/// The network's code overflows the instruction cache, so warps do best in step, in large blocks.
inline constexpr int kShortRowThreads = 256;
/// Beyond these lengths a block is quicker than a warp: for 32-bit keys alone in dense rows, and with their order.
inline constexpr int kMaxDenseWarpLength = 1792, kMaxStableWarpLength = 1536;
/// Odd-even passes to try on nearly sorted words, before the whole network runs again.
inline constexpr int kMaxOddEvenPasses = 3;
/// Up to this many items, padding included, one wasteful launch beats two transposes and a sort.
inline constexpr std::int64_t kMaxWastefulItems = 1 << 20;

// The block merge sort: sort-rows-4096 and sort-rows-20000.

/// Two blocks of up to this many threads fit a multiprocessor, if they are compiled for fewer registers.
inline constexpr int kPairedThreads = 640;

// Onesweep: sort-1d-*, argsort-1d-f32, bykey-1d-i32 and sort-rows-128k.

inline constexpr int kHistogramThreads = 512;
/// A large tile's threads. Its long runs pay for wide items in rows of this length, whose runs go far apart in memory.
inline constexpr int kLargeTileThreads = 512, kMinLargeTileLength = 1 << 22;
/// As many bytes of wide items as fit a thread's registers.
inline constexpr int kItemBytesPerThread = 160;
/// Published counts that a thread reads at once. With fewer, the look-back cannot keep up with new tiles.
inline constexpr int kLookBack = 8;
/// From this many 64-bit integers, it is worth launching passes of 32-bit words too, in case their range is narrow.
inline constexpr std::int64_t kMinNarrowedSize = 1 << 19;
/// From this many keys, it is worth a launch to see whether they are already in order.
inline constexpr std::int64_t kMinOrderCheckSize = 1 << 21;

// The counting sort: sort-1d-u8 and sort-1d-f16.

template <class T>
inline constexpr int kCountingThreads = sizeof(T) == 1 ? 256 : 1024;
inline constexpr int kWritingThreads = 256, kPacksPerThread = 4;

// The CPU: sort-1d-*, topk-* and the `long_sorts` suite.

/// Threads share a row only from this length.
inline constexpr std::int64_t kMinSharedLength = 1 << 16;
/// A row of keys alone that is this long takes no scratch.
inline constexpr std::size_t kMinBytesToSortInOutput = 1 << 18;
inline constexpr unsigned kBucketsPerThread = 8;
inline constexpr int kMaxBuckets = 512;
inline constexpr std::int64_t kSamplesPerBucket = 64;
/// A block that the sample sort partitions stays in L2.
inline constexpr int kPartitionBlockBytes = 128 << 10;
/// Selecting pays for up to this part of a row, from this length.
inline constexpr std::int64_t kSelectedPart = 8, kMinSelectionLength = 64;
/// Elements that are tested against the threshold at a time.
inline constexpr std::int64_t kSelectionBlock = 1024;

}  // namespace ndops::detail::sorting
