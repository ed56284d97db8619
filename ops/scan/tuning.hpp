// The scan family's tuning constants. The size of the GPU's tiles is in ops/engine/tuning.hpp.
//
// The GPU's were chosen on an H100, and the CPU's on two cores of an AMD EPYC with AVX2, with the benchmark's cumsum-*
// workloads and its `slices` suite. Those that group terms change the last bits of float results.
#pragma once

#include <cstdint>

namespace ndops::detail::scanning {

// The GPU.

/// A column's parts share the reading of its carry, so few parts get a radix that needs few reads.
constexpr int carry_radix_bits(int parts) { return parts >= 4 ? 4 : 2; }
/// Published words that a thread reads at once.
inline constexpr int kWordsPolled = 8;
/// How far ahead of its own tile a block prefetches, unless more than this many tiles lie side by side.
inline constexpr int kPrefetchAheadBytes = 1 << 20, kMaxSideBySideToPrefetch = 32;

// The CPU.

/// Neighbouring slices advance together in vectors, in groups of these sizes.
inline constexpr std::int64_t kMinColumns = 4, kMaxColumns = 1024;
/// A chunk has about this many elements, and at least this many steps along the axis.
inline constexpr std::int64_t kChunkElements = 1 << 16, kMinChunkSteps = 1024;

}  // namespace ndops::detail::scanning
