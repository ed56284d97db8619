// The sample sort's tuning constants, which were chosen on an H100 with sort-1d-* and argsort-1d-f32. None changes a
// result.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace ndops::detail::sorting::sample_sort {

/// Onesweep is quicker below this length. It sorts many rows at once, and so keeps them for longer.
constexpr std::int64_t min_sample_sort_length(int key_bytes, std::int64_t rows) {
  if (key_bytes == 8) return rows == 1 ? 1 << 19 : 1 << 21;
  return rows == 1 ? 3 << 20 : 1 << 24;
}
/// In longer rows the sub-buckets would often overflow.
inline constexpr std::int64_t kMaxSampleSortLength = 1 << 28;
/// So many of onesweep's passes are quicker than the sample sort.
template <int ItemBytes>
inline constexpr int kFewOnesweepPasses = ItemBytes / 4 + 1;

/// A sub-bucket overflows only at this many times its expected size, which its sample makes very unlikely.
inline constexpr int kSubBucketsPerGroup = 4;
/// The oversampling factors, as far as one block can sort the sample.
inline constexpr int kSamplesPerBucket = 48, kSamplesPerSubBucket = 16;

/// A block's threads, the items of each, the blocks on a multiprocessor, and a block's counters.
struct BlockShape {
  int threads, items, blocks, counters;
};
template <int ItemBytes>
inline constexpr BlockShape kPartitionShape{512,
                                            ItemBytes == 4   ? 22
                                            : ItemBytes == 8 ? 16
                                                             : 10,
                                            2, 2048};
template <int ItemBytes>
inline constexpr BlockShape kFinishShape =
    ItemBytes == 4 ? BlockShape{256, 21, 4, 3072} : BlockShape{256, 15, ItemBytes == 8 ? 4 : 3, 2048};

/// More buckets would make the first partition's runs short, and fewer would make the second's. The longest rows take
/// more, so that even a large bucket has sub-buckets enough.
template <int ItemBytes>
int buckets_for(std::int64_t length) {
  constexpr int kMaxMeanSize = 200 * kFinishShape<ItemBytes>.threads * kFinishShape<ItemBytes>.items;
  return std::max(static_cast<int>(std::sqrt(length)) / 64, static_cast<int>(length / kMaxMeanSize));
}

}  // namespace ndops::detail::sorting::sample_sort
