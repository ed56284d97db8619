// The GPU's ways to select, among which top_k.cu chooses. Each has a file of its own, and writes at any strides.
#pragma once

#include "ops/sort/cuda/top_k_tuning.hpp"
#include "ops/sort/helpers.hpp"

namespace ndops::detail::selecting {

/// Positions are ints, with room to spare.
inline constexpr int kMaxLength = 1 << 30;

/// Runs a job that keeps only the start of each row. Returns false, having done nothing, if a sort is as fast.
bool try_top_k(Cuda launch, const SortJob& job);

/// top_k_threads.cu: bitonic top-k, by a thread for each row. It takes keys of up to 32 bits, at any strides.
void top_k_in_threads(Cuda launch, const SortJob& job);
inline constexpr int kMaxKeptByThread = 16;

/// top_k_rounds.cu: repeated argmax, by a warp for each row. It takes dense rows, and columns.
void top_k_in_rounds(Cuda launch, const SortJob& job);
inline constexpr int kMaxLengthForRounds = 32768;

/// top_k_blocks.cu: selection by sampling, by a block for each dense row.
bool fits_one_block(const SortJob& job);
void top_k_in_blocks(Cuda launch, const SortJob& job);

/// top_k_grid.cu: the same, with many blocks for each dense row.
void top_k_in_grid(Cuda launch, const SortJob& job);

}  // namespace ndops::detail::selecting
