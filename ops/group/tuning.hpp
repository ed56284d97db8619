// The group family's tuning constants. They suit an H100, but no workload has tuned them.
#pragma once

#include <cstdint>

namespace ndops::detail::grouping {

inline constexpr int kThreads = 512;
inline constexpr int kElementsPerBlock = 1 << 16;
/// As many bins as fit the 48 KB of shared memory that every GPU gives a block.
inline constexpr int kMaxSharedBins = 12 << 10;

}  // namespace ndops::detail::grouping
