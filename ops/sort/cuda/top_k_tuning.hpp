// The tuning constants of the GPU's top_k. None changes a result.
//
// They were chosen on an H100, with the benchmark's `selections` suite and its topk-* and select/* workloads.
#pragma once

#include <cstdint>

namespace ndops::detail::selecting {

// Choosing an algorithm.

/// Selecting beats sorting when a row is this many times as long as k. Sorts are at their best in a warp.
constexpr int min_length_per_kept(std::int64_t length) { return length <= 1536 ? 5 : 3; }
/// From this k the candidates take a sort of their own, so the row must be this much longer for each byte of a key.
inline constexpr int kManyKept = 1 << 19, kMinLengthPerKeptByte = 2;
/// A thread takes a row between these lengths, if there are this many rows.
inline constexpr int kMinThreadLength = 17, kMaxThreadLength = 640, kRowsToFillWithThreads = 16384;
/// Repeated argmax serves up to this k, in rows from this length.
inline constexpr int kMaxRounds = 32, kMinRoundsLength = 257;
/// It serves rows longer than a warp holds only if there are enough to fill the GPU with a warp each.
inline constexpr int kRowsToFillWithWarps = 2048;
/// It reads columns where they lie if they are this many times as long as k. Otherwise a transpose costs less.
inline constexpr int kMinColumnLengthPerRound = 128;
/// A block takes a row from the first length, and up to the second even if that leaves most of the GPU idle.
inline constexpr int kMinBlockLength = 513, kAlwaysOneBlock = 1 << 18;

// The sample.

/// A bound fails about once in 10^6. Among many rows a failure delays little, and once in 10^3 makes for less work.
inline constexpr double kSigmas = 4.75, kSigmasForManyRows = 3;
/// Rows are many from this number for each multiprocessor.
inline constexpr int kManyRows = 32;
/// A draw costs as much as reading dozens of elements, so there is one for this many, within limits for each thread.
inline constexpr int kElementsPerDraw = 256, kFewestDrawsPerThread = 2, kMostDrawsPerThread = 16;

// The filter, and the sort of the candidates.

/// Blocks that share a multiprocessor take at most this part of its shared memory. The rest holds loads in flight.
inline constexpr double kMostOfSharedMemory = 0.8;
/// For a filter that many blocks share.
inline constexpr int kFilterThreads = 512;
/// A slice is not worth a block for fewer results than this.
inline constexpr int kMinKeptPerSlice = 1024;
/// Every slice reads all of a row's candidates, so past this many slices a sort of the candidates is quicker.
inline constexpr int kMaxSlices = 100;

}  // namespace ndops::detail::selecting
