// The passes of ../sampling.hpp for 16-bit logits, by a counting sort without its scatter.
//
// There are so few values that shared memory holds a count of nearly every one. A value's mass is its count times one
// weight, so the row is read only twice: to count, and to find the drawn token. The result is that of BlockPasses.
#pragma once

#include "ops/pick/cuda/block_passes.cuh"

namespace ndops::detail::picking {

template <class T>
class CountedPasses : BlockPasses<T> {
  using Base = BlockPasses<T>;
  using Base::best_, Base::sampler_, Base::thread;

  /// The bins run from the highest logit to the lowest, with both zeros in the middle. Each end takes the magnitudes
  /// from 4,094 up in float16, and from about 2^89 in bfloat16.
  static constexpr int kZeroBin = 0x6C00, kBins = 2 * kZeroBin, kLastMagnitude = kZeroBin - 1;
  /// A warp reads a stripe of bins at a time.
  static constexpr int kStripe = kWarp * kPerPack<unsigned>, kStripes = kBins / kStripe;

  struct Table {
    unsigned counts[kBins];
    Mass of_stripes[kStripes], in_stripe[kStripe];
  };

 public:
  static constexpr int kSharedBytes = sizeof(Table);
  using Base::Base, Base::position_of;

  /// Comes first. Returns false if the row has a NaN, or any mass in the bins at the ends.
  __device__ __forceinline__ bool count() {
    constexpr unsigned kBoth = 0x10001;
    unsigned* counts = table().counts;
    for (int i = thread(); i < kBins / 4; i += kMaxThreads) reinterpret_cast<uint4*>(counts)[i] = {};
    __syncthreads();
    // Two logits go through each instruction, in the halves of a word.
    unsigned first_bins = ~0U, largest = 0;
    const auto bins_of = [&](unsigned pair) {
      const unsigned magnitudes = pair & 0x7FFF * kBoth, distances = __vminu2(magnitudes, kLastMagnitude * kBoth);
      const unsigned negative = (pair >> 15 & kBoth) * 0xFFFF;
      const unsigned bins = kZeroBin * kBoth - distances + 2 * (distances & negative);
      largest = __vmaxu2(largest, magnitudes);
      first_bins = __vminu2(first_bins, bins);
      return bins;
    };
    this->for_each_pack(
        this->row_, thread(), kMaxThreads,
        [&](unsigned bits) { atomicAdd(counts + (bins_of(bits * kBoth) >> 16), 1U); },
        [&](uint4 pack) {
          const auto pairs = same_bits<Pack<unsigned>>(pack);
#pragma unroll
          for (const unsigned pair : pairs.at) {
            const unsigned bins = bins_of(pair);
            atomicAdd(counts + (bins & 0xFFFF), 1U);
            atomicAdd(counts + (bins >> 16), 1U);
          }
        });
    const bool has_nan = max(largest >> 16, largest & 0xFFFF) > T::kInfinityBits;
    best_ = logit_in(static_cast<int>(~Base::block_max(~min(first_bins >> 16, first_bins & 0xFFFF))));
    return __syncthreads_or(has_nan || counts[1] != 0 || mass_in(kBins - 1, counts[kBins - 1]) != 0) == 0;
  }

  __device__ __forceinline__ double find_best() const { return best_; }

  __device__ __forceinline__ Mass find_total() const {
    for (int stripe = warp_id(); stripe < kStripes; stripe += kMaxThreads / kWarp) {
      const int first = stripe * kStripe + lane_id() * 4;
      const Pack<unsigned> counts = load_aligned<4>(table().counts + first);
      Mass mass = 0;
      if (__any_sync(kWholeWarp, (counts.at[0] | counts.at[1] | counts.at[2] | counts.at[3]) != 0) != 0) {
#pragma unroll
        for (int i = 0; i < 4; ++i) mass += mass_in(first + i, counts.at[i]);
        mass = warp_inclusive_sum(mass);
      }
      if (lane_id() == kWarp - 1) table().of_stripes[stripe] = mass;
    }
    __syncthreads();
    return Base::sum_of(kStripes, table().of_stripes);
  }

  __device__ __forceinline__ float logit_at(Mass& target) const {
    const Passing stripe = Base::passing_in(kStripes, table().of_stripes, target);
    const int first = stripe.digit * kStripe;
    // Each thread reads back only what it wrote.
    if (thread() < kStripe) table().in_stripe[thread()] = mass_in(first + thread(), table().counts[first + thread()]);
    const Passing bin = Base::passing_in(kStripe, table().in_stripe, target - stripe.before);
    target -= stripe.before + bin.before;
    return logit_in(first + bin.digit);
  }

 private:
  __device__ __forceinline__ static Table& table() { return *dynamic_shared<Table>(); }

  __device__ __forceinline__ static float logit_in(int bin) {
    return Sampler<T>::value_of(static_cast<std::uint16_t>(bin > kZeroBin ? 0x8000 + bin - kZeroBin : kZeroBin - bin));
  }
  __device__ __forceinline__ Mass mass_in(int bin, unsigned count) const {
    return count != 0 ? count * sampler_.weight_of(logit_in(bin), best_) : 0;
  }
};

}  // namespace ndops::detail::picking
