// The passes of ../sampling.hpp, with a block for each row and its histograms in dynamic shared memory.
#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/cuda/warp.cuh"
#include "ops/pick/sampling.hpp"

namespace ndops::detail::picking {

inline constexpr int kMaxThreads = 1024;

/// Shared memory has no 64-bit addition, so a mass has its halves apart.
struct Histogram {
  __device__ __forceinline__ Mass operator[](int digit) const { return Mass{high[digit]} << 32 | low[digit]; }
  __device__ __forceinline__ void add(int digit, Mass mass) {
    if (mass == 0) return;
    const auto low_half = static_cast<unsigned>(mass);
    const bool carries = atomicAdd(low + digit, low_half) > ~low_half;
    const unsigned high_half = static_cast<unsigned>(mass >> 32) + (carries ? 1 : 0);
    if (high_half != 0) atomicAdd(high + digit, high_half);
  }

  unsigned low[kDigits], high[kDigits];
};

/// Every thread of the block makes each call, and gets the same result. Passes compare logits as floats where they can,
/// which takes a fraction of the instructions of making keys.
template <class T>
class BlockPasses {
 public:
  using Bits = typename Sampler<T>::Bits;
  using Word = typename Sampler<T>::Word;
  using Logit = Widened<T>;
  static constexpr int kSharedBytes = 2 * sizeof(Histogram);

  __device__ __forceinline__ BlockPasses(const Sampler<T>& sampler, std::int64_t row)
      : sampler_(sampler),
        row_{sampler.logits + row * sampler.pitch, static_cast<std::size_t>(sampler.length)},
        weighed_(row_) {}

  __device__ __forceinline__ double find_best() {
    return find_best_and([](Bits) {});
  }

  __device__ __forceinline__ Mass find_total() const {
    weigh(true, sampler_.top_level());
    return sum_of(kDigits, histogram(true));
  }

  __device__ __forceinline__ Logit logit_at(Mass& target) const { return sampler_.descend(*this, target); }

  __device__ __forceinline__ void weigh(bool is_top, Level<Word> level) const {
    Histogram& masses = histogram(is_top);
    for (int digit = thread(); digit < kDigits; digit += threads()) masses.low[digit] = masses.high[digit] = 0;
    __syncthreads();
    // The level's first key may be a NaN's, which rules nothing out.
    const Logit highest = sampler_.logit_of(level.prefix);
    const Logit lowest = sampler_.logit_of(level.prefix | ~(~Word{0} << level.shift << level.bits));
    // A thread adds up each run of one digit itself, or else a row of ties would queue at one address.
    int digit = 0;
    Mass run = 0;
    for_each_logit(weighed_, thread(), threads(), [&](Logit logit, Bits bits) {
      if (logit > highest || logit < lowest) return;
      const Word key = sampler_.key_of(bits);
      if (!level.covers(key)) return;
      if (level.digit_of(key) != digit) masses.add(std::exchange(digit, level.digit_of(key)), std::exchange(run, 0));
      run += sampler_.weight_of(logit, best_);
    });
    masses.add(digit, run);
    __syncthreads();
  }

  __device__ __forceinline__ Passing choose(bool is_top, Mass target) const {
    return passing_in(kDigits, histogram(is_top), target);
  }

  /// Each warp counts the logit in a part of the range, and the part that holds the wanted one becomes the range.
  __device__ __forceinline__ std::int64_t position_of(Logit logit, std::int64_t given) const {
    __shared__ int counts[kWarp];
    const int warps = threads() / kWarp;
    int begin = 0, end = static_cast<int>(row_.size()), count = static_cast<int>(given);
    while (end - begin > 1) {
      const int part = ceil_div(end - begin, warps), first = min(begin + warp_id() * part, end);
      int found = 0;
      for_each_logit(row_.subspan(first, min(part, end - first)), lane_id(), kWarp,
                     [&](Logit other, Bits) { found += other == logit ? 1 : 0; });
      found = warp_sum(found);
      if (lane_id() == 0) counts[warp_id()] = found;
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

 protected:
  __device__ __forceinline__ static int thread() { return static_cast<int>(threadIdx.x); }
  __device__ __forceinline__ static int threads() { return static_cast<int>(blockDim.x); }
  __device__ __forceinline__ static Histogram& histogram(bool is_top) {
    return dynamic_shared<Histogram>()[is_top ? 0 : 1];
  }

  /// It also calls `f` on the bits of each logit.
  template <class F>
  __device__ __forceinline__ double find_best_and(F f) {
    Logit best = -std::numeric_limits<Logit>::infinity();
    for_each_logit(row_, thread(), threads(), [&](Logit logit, Bits bits) {
      if (logit > best || logit != logit) best = logit;
      f(bits);
    });
    const Word inverted = ~sampler_.key_of(std::bit_cast<Bits>(convert<T>(best)));
    return best_ = sampler_.logit_of(~block_max(inverted));
  }

  /// Two calls need a barrier between them.
  __device__ __forceinline__ static Word block_max(Word word) {
    __shared__ Word in_warps[kWarp];
    word = warp_max(word);
    if (lane_id() == 0) in_warps[warp_id()] = word;
    __syncthreads();
    return warp_max(in_warps[lane_id() % (threads() / kWarp)]);
  }

  /// Of the first `count` masses.
  template <class Masses>
  __device__ __forceinline__ static Mass sum_of(int count, const Masses& masses) {
    Mass own = 0;
    for (int i = thread(); i < count; i += threads()) own += masses[i];
    const Mass sum = block_exclusive_sum(own).total;
    __syncthreads();
    return sum;
  }

  template <class Masses>
  __device__ __forceinline__ static Passing passing_in(int count, const Masses& masses, Mass target) {
    __shared__ Passing chosen;
    const int each = ceil_div(count, threads()), first = thread() * each;
    Mass own = 0;
    for (int i = first; i < min(first + each, count); ++i) own += masses[i];
    Passing passing{first, block_exclusive_sum(own).prefix};
    if (passing.before <= target && target - passing.before < own) {
      while (passing.before + masses[passing.digit] <= target) passing.before += masses[passing.digit++];
      chosen = passing;
    }
    __syncthreads();
    return chosen;
  }

  /// For one part of `parts`: an element before the first aligned pack or after the last, and the packs.
  template <class OnElement, class OnPack>
  __device__ __forceinline__ static void for_each_pack(std::span<const Bits> logits, int part, int parts,
                                                       OnElement on_element, OnPack on_pack) {
    constexpr int kPer = kPerPack<Bits>;
    const Bits* start = logits.data();
    const int end = static_cast<int>(logits.size()), head = min(-misalignment<kPer>(start) & (kPer - 1), end);
    const int tail = end - (end - head) % kPer;
    if (const int edge = part < head ? part : tail + part - head; edge < end) on_element(start[edge]);
    load_in_batches<sizeof(T) == 2 ? 2 : 4>(
        head + part * kPer, tail, parts * kPer, [&](int i) { return *reinterpret_cast<const uint4*>(start + i); },
        [&](uint4 pack, int) { on_pack(pack); });
  }

  /// The same, for `f(logit, its bits)`.
  template <class F>
  __device__ __forceinline__ static void for_each_logit(std::span<const Bits> logits, int part, int parts, F f) {
    const auto on_element = [&](Bits bits) { f(Sampler<T>::value_of(bits), bits); };
    for_each_pack(logits, part, parts, on_element, [&](uint4 pack) {
      const auto elements = same_bits<Pack<Bits>>(pack);
#pragma unroll
      for (const Bits bits : elements.at) on_element(bits);
    });
  }

  const Sampler<T>& sampler_;
  /// The histograms are of `weighed_`, which is the row unless a subclass has a shorter list.
  std::span<const Bits> row_, weighed_;
  double best_ = 0;
};

}  // namespace ndops::detail::picking
