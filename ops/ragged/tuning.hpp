// The ragged family's tuning constants. The GPU's are for an H100, and the benchmark's ragged/* workloads.
#pragma once

#include <cstdint>

namespace ndops::detail::ragged {

/// A block's threads, and the steps or keys of each. An odd number avoids bank conflicts.
inline constexpr int kThreads = 256, kStepsPerThread = 15, kTileSteps = kThreads * kStepsPerThread;
/// Down the columns of a matrix, tiles are as long as leaves this many threads, within these limits.
inline constexpr std::int64_t kColumnThreads = 1 << 18, kMinColumnSteps = 32, kMaxColumnSteps = 1024;
/// The steps that a warp of top_k takes.
inline constexpr int kSelectionSteps = 2048;

/// The elements in one of the CPU's tiles, and the most columns that it takes at once.
inline constexpr std::int64_t kCpuTile = 4096, kCpuColumns = 32;
/// The CPU sorts a longer row with all its threads.
inline constexpr std::int64_t kMaxThreadRow = 1 << 16;

}  // namespace ndops::detail::ragged
