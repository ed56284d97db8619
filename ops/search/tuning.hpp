// The search family's tuning constants.
//
// The GPU's were chosen on an H100, and the CPU's on two cores of an AMD EPYC with AVX2,
// with the benchmark's nonzero-*, ismax-*, index/mask-* and index/searchsorted-* workloads.
#pragma once

#include <cstdint>

namespace ndops::detail::searching {

/// For the GPU's kernels of nonzero, and those that write ismax's result.
inline constexpr int kThreads = 256;
/// Loads that a thread of nonzero's first pass, or of boolean_mask's copy, keeps in flight.
inline constexpr int kBatch = 8;
/// Packs of ismax's result that a thread writes.
inline constexpr int kPacksPerThread = 2;

/// A search tree pays from this many values, in a row that has at most this many keys for each.
inline constexpr int kMinValuesForTree = 1 << 19, kMaxKeysPerValue = 8;
/// The most shared memory for the top of the tree. With more, bank conflicts cost more than the levels saved.
inline constexpr int kTopBytes = 8 << 10;
inline constexpr int kSearchThreads = 512, kSearchesPerThread = 4;
/// The blocks on a multiprocessor, and how many times they fill it. More waves copy the top more often.
inline constexpr int kSearchBlocks = 3, kSearchWaves = 4;

/// The elements in one of the CPU's tasks for nonzero.
inline constexpr std::int64_t kPiece = 1 << 14;

}  // namespace ndops::detail::searching
