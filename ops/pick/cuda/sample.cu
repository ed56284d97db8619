// The passes of ../sampling.hpp, with a block for each row and its histograms in shared memory.
#include <algorithm>
#include <ndops/type_switch.hpp>

#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/cuda/warp.cuh"
#include "ops/pick/sampling.hpp"

namespace ndops::detail {
namespace {

using namespace picking;

constexpr int kMinThreads = 128, kMaxThreads = 1024;

/// Every thread of the block makes each call, and gets the same result.
template <class T>
class BlockPasses {
 public:
  using Bits = typename Sampler<T>::Bits;
  using Word = typename Sampler<T>::Word;

  __device__ __forceinline__ BlockPasses(const Sampler<T>& sampler, std::int64_t row)
      : sampler_(sampler), row_(sampler.logits + row * sampler.pitch) {}

  __device__ __forceinline__ double find_best() {
    __shared__ Word in_warps[kWarp];
    Word inverted = 0;
    for_each_key(0, length(), thread(), threads(), [&](Word key) { inverted = std::max<Word>(inverted, ~key); });
    inverted = warp_max(inverted);
    if (lane_id() == 0) in_warps[warp_id()] = inverted;
    __syncthreads();
    return best_ = sampler_.logit_of(~warp_max(in_warps[lane_id() % (threads() / kWarp)]));
  }

  /// Shared memory has no 64-bit addition, so a mass has its halves apart, and the low one passes its carry on.
  __device__ __forceinline__ void weigh(bool is_top, Level<Word> level) const {
    Histogram& masses = histogram(is_top);
    for (int digit = thread(); digit < kDigits; digit += threads()) masses.low[digit] = masses.high[digit] = 0;
    __syncthreads();
    for_each_key(0, length(), thread(), threads(), [&](Word key) {
      if (!level.covers(key)) return;
      const Mass weight = sampler_.weight_of(key, best_);
      if (weight == 0) return;
      const auto low = static_cast<unsigned>(weight);
      const bool carries = atomicAdd(masses.low + level.digit_of(key), low) > ~low;
      const unsigned high = static_cast<unsigned>(weight >> 32) + (carries ? 1 : 0);
      if (high != 0) atomicAdd(masses.high + level.digit_of(key), high);
    });
    __syncthreads();
  }

  __device__ __forceinline__ Mass total() const {
    const Mass total = block_exclusive_sum(own_mass(true)).total;
    __syncthreads();
    return total;
  }

  __device__ __forceinline__ Passing choose(bool is_top, Mass target) const {
    __shared__ Passing chosen;
    const Mass own = own_mass(is_top);
    Passing passing{thread() * (kDigits / threads()), block_exclusive_sum(own).prefix};
    if (passing.before <= target && target - passing.before < own) {
      while (passing.before + histogram(is_top)[passing.digit] <= target)
        passing.before += histogram(is_top)[passing.digit++];
      chosen = passing;
    }
    __syncthreads();
    return chosen;
  }

  /// Each warp counts the key in a part of the range, and the part that holds the wanted one becomes the range.
  __device__ __forceinline__ std::int64_t position_of(Word key, std::int64_t given) const {
    __shared__ int counts[kWarp];
    const int warps = threads() / kWarp;
    int begin = 0, end = length(), count = static_cast<int>(given);
    while (end - begin > 1) {
      const int part = ceil_div(end - begin, warps), first = min(begin + warp_id() * part, end);
      int found = 0;
      for_each_key(first, min(first + part, end), lane_id(), kWarp, [&](Word other) { found += other == key ? 1 : 0; });
      found = warp_inclusive_sum(found);
      if (lane_id() == kWarp - 1) counts[warp_id()] = found;
      __syncthreads();
      const int in_part = lane_id() < warps ? counts[lane_id()] : 0, up_to_part = warp_inclusive_sum(in_part);
      const int holder = first_lane_with(up_to_part > count);
      count -= __shfl_sync(kWholeWarp, up_to_part - in_part, holder);
      begin += holder * part;
      end = min(begin + part, end);
      __syncthreads();
    }
    return begin;
  }

 private:
  struct Histogram {
    __device__ __forceinline__ Mass operator[](int digit) const { return Mass{high[digit]} << 32 | low[digit]; }
    unsigned low[kDigits], high[kDigits];
  };

  __device__ __forceinline__ static Histogram& histogram(bool is_top) {
    __shared__ Histogram histograms[2];
    return histograms[is_top ? 0 : 1];
  }
  __device__ __forceinline__ static int thread() { return static_cast<int>(threadIdx.x); }
  __device__ __forceinline__ static int threads() { return static_cast<int>(blockDim.x); }
  __device__ __forceinline__ int length() const { return static_cast<int>(sampler_.length); }

  __device__ __forceinline__ static Mass own_mass(bool is_top) {
    const int digits = kDigits / threads();
    Mass sum = 0;
    for (int i = 0; i < digits; ++i) sum += histogram(is_top)[thread() * digits + i];
    return sum;
  }

  /// For one part of `parts`: the keys before the first aligned pack and after the last, and the packs.
  template <class F>
  __device__ __forceinline__ void for_each_key(int begin, int end, int part, int parts, F f) const {
    constexpr int kPer = kPerPack<Bits>;
    const int head = min(begin + (-misalignment<kPer>(row_ + begin) & (kPer - 1)), end),
              tail = end - (end - head) % kPer;
    if (const int edge = part < head - begin ? begin + part : tail + part - (head - begin); edge < end)
      f(sampler_.key_of(row_[edge]));
    load_in_batches<2>(
        head + part * kPer, tail, parts * kPer, [&](int i) { return load_aligned<kPer>(row_ + i); },
        [&](const Pack<Bits>& pack, int) {
#pragma unroll
          for (const Bits bits : pack.at) f(sampler_.key_of(bits));
        });
  }

  const Sampler<T>& sampler_;
  const Bits* row_;
  double best_ = 0;
};

template <class T>
__global__ void __launch_bounds__(kMaxThreads) draw_tokens(const __grid_constant__ Sampler<T> sampler) {
  BlockPasses<T> passes(sampler, blockIdx.x);
  const std::int64_t position = sampler.draw(passes, blockIdx.x);
  if (threadIdx.x != 0) return;
  if (position < 0) sampler.report(blockIdx.x);
  sampler.write(blockIdx.x, position);
}

}  // namespace

void helpers::sample(Cuda launch, const SampleJob& job) {
  const auto threads =
      std::clamp<std::int64_t>(floor_power_of_two(job.logits.layout.extent(1) / 16), kMinThreads, kMaxThreads);
  switch_floating(job.logits.dtype, [&]<class T>(T) {
    launch_kernel(launch, draw_tokens<T>, {job.out.size(), static_cast<int>(threads)}, Sampler<T>(*launch, job));
  });
}

}  // namespace ndops::detail
