// The pick family's tuning constants. None changes a result.
//
// They were chosen on an H100, with the benchmark's pick/sample-* workloads at several shapes.
#pragma once

namespace ndops::detail::picking {

/// A row's block has a thread for this many logits, and at least that many threads.
inline constexpr int kLogitsPerThread = 16, kMinThreads = 128;
/// From this length, counting a row's 16-bit logits pays for clearing and reading the table.
inline constexpr int kMinCountedLength = 8192;
/// From this length, the best float32 logits are listed: up to one in that many, and up to a limit.
inline constexpr int kMinListedLength = 16384;
inline constexpr int kLogitsPerListed = 8;
inline constexpr int kMaxListed = 24576;

}  // namespace ndops::detail::picking
