// The diagonal family's tuning constants.
//
// The GPU's were chosen on an H100, and the CPU's on two cores of an AMD EPYC with AVX2,
// with the benchmark's setdiag-* and diag-* workloads.
#pragma once

#include <cstdint>

namespace ndops::detail::overlaying {

inline constexpr int kThreads = 256, kPacksPerThread = 2;

/// The CPU writes about this many elements, and then their diagonals while they are still in cache.
inline constexpr std::int64_t kSlabElements = 1 << 15;

}  // namespace ndops::detail::overlaying
