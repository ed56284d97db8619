// The normalize family's tuning constants, chosen on an H100 with the benchmark's softmax-vocab workload.
#pragma once

#include <cstdint>

namespace ndops::detail::normalizing {

inline constexpr int kMaxRowThreads = 1024, kRowPacksInFlight = 4;
/// A row of these sizes gets a block. So does a shorter one, if there are no more than kFewRows.
inline constexpr int kMinRowBytes = 256, kMaxRowBytes = 1 << 20, kFewRows = 1024;

}  // namespace ndops::detail::normalizing
