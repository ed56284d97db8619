// Sample sort, for several threads on one row. Splitters from a sample define a few buckets for each thread. Each block
// of the row is packed and partitioned among them while it is in the cache. Then each bucket gathers its pieces, and is
// sorted alone.
#pragma once

#include <cmath>
#include <numbers>

#include "ops/sort/cpu/partition.hpp"
#include "ops/sort/cpu/words.hpp"
#include "ops/sort/tuning.hpp"
#include "src/runtime/threads.hpp"

namespace ndops::detail::sorting {

template <class Packing>
class SampleSort {
 public:
  using Word = typename Packing::Word;

  SampleSort(Cpu launch, const Packing& packing, std::int64_t length, int threads)
      : packing_(packing),
        length_(length),
        threads_(threads),
        buckets_(std::min<int>(std::bit_ceil(kBucketsPerThread * threads), kMaxBuckets)),
        blocks_(ceil_div(length, kBlock)),
        partitioned_(launch->scratch<Word>(length)),
        gathered_(launch->scratch<Word>(std::max({length, threads * kSpareRoom, buckets_ * kSamplesPerBucket}))),
        bounds_(launch->scratch<int>(blocks_ * (buckets_ + 1))) {}

  void sort(const RowStart& row, std::int64_t kept) {
    choose_splitters(row);
    parallel_for(threads_, blocks_, [&](std::int64_t first, std::int64_t last, int thread) {
      for (std::int64_t block = first; block < last; ++block)
        partition_block(row, block, gathered_ + thread * kSpareRoom);
    });
    std::int64_t starts[kMaxBuckets + 1] = {};
    for (std::int64_t block = 0; block < blocks_; ++block) {
      for (int bucket = 0; bucket <= buckets_; ++bucket) starts[bucket] += bounds_of(block)[bucket];
    }
    parallel_for(threads_, buckets_, [&](std::int64_t first, std::int64_t last, int) {
      for (std::int64_t bucket = first; bucket < last && starts[bucket] < kept; ++bucket) {
        Word* const words = gathered_ + starts[bucket];
        sort_words(words, gather(bucket, words) - words);
        packing_.unpack(row, starts[bucket], std::min(starts[bucket + 1], kept) - starts[bucket], words);
      }
    });
  }

 private:
  static constexpr std::int64_t kBlock = kPartitionBlockBytes / sizeof(Word), kSpareRoom = kBlock + kPartitionSpare;

  int* bounds_of(std::int64_t block) const { return bounds_ + block * (buckets_ + 1); }

  void choose_splitters(const RowStart& row) {
    const std::int64_t samples = buckets_ * kSamplesPerBucket;
    for (std::int64_t i = 0; i < samples; ++i) {
      const double place = std::fmod(static_cast<double>(i) * std::numbers::phi, 1);  // even, and with no period
      packing_.pack(row, static_cast<std::int64_t>(place * static_cast<double>(length_ - 1)), 1, gathered_ + i);
    }
    sort_words(gathered_, samples);
    for (int bucket = 1; bucket < buckets_; ++bucket) splitters_[bucket] = gathered_[bucket * kSamplesPerBucket];
  }

  void partition_block(const RowStart& row, std::int64_t block, Word* spare) const {
    Word* const words = partitioned_ + block * kBlock;
    int* const bounds = bounds_of(block);
    bounds[0] = 0;
    bounds[buckets_] = static_cast<int>(std::min(kBlock, length_ - block * kBlock));
    packing_.pack(row, block * kBlock, bounds[buckets_], words);
    for (int half = buckets_ / 2; half > 0; half /= 2) {
      for (int middle = half; middle < buckets_; middle += 2 * half) {
        const int first = bounds[middle - half], count = bounds[middle + half] - first;
        bounds[middle] = first + static_cast<int>(partition(words + first, count, splitters_[middle], spare));
      }
    }
  }

  Word* gather(std::int64_t bucket, Word* to) const {
    for (std::int64_t block = 0; block < blocks_; ++block) {
      const Word* words = partitioned_ + block * kBlock;
      to = std::copy(words + bounds_of(block)[bucket], words + bounds_of(block)[bucket + 1], to);
    }
    return to;
  }

  const Packing& packing_;
  std::int64_t length_;
  int threads_, buckets_;
  std::int64_t blocks_;
  Word *partitioned_, *gathered_;
  /// Where each bucket starts in each block.
  int* bounds_;
  Word splitters_[kMaxBuckets];
};

}  // namespace ndops::detail::sorting
