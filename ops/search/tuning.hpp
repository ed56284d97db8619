// The search family's tuning constants.
//
// The GPU's were chosen on an H100, and the CPU's on two cores of an AMD EPYC with AVX2,
// with the benchmark's nonzero-* and ismax-* workloads.
#pragma once

#include <cstdint>

namespace ndops::detail::searching {

/// For the GPU's kernels of nonzero, and those that write ismax's result.
inline constexpr int kThreads = 256;
/// Loads that a thread of nonzero's first pass keeps in flight.
inline constexpr int kBatch = 8;
/// Packs of ismax's result that a thread writes.
inline constexpr int kPacksPerThread = 2;

/// The elements in one of the CPU's tasks for nonzero.
inline constexpr std::int64_t kPiece = 1 << 14;

}  // namespace ndops::detail::searching
