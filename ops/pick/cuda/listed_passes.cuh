// The passes of ../sampling.hpp for long rows, of which the best few logits usually hold most of the mass.
//
// The pass that finds the best logit also counts the top digits, and so finds how many of those fit a list in shared
// memory. The pass that adds up the mass fills the list. The radix select then reads only the list, unless its target
// lies beyond it. The result is that of BlockPasses.
#pragma once

#include "ops/pick/cuda/block_passes.cuh"

namespace ndops::detail::picking {

template <class T>
class ListedPasses : BlockPasses<T> {
  using Base = BlockPasses<T>;
  using Base::best_, Base::row_, Base::sampler_, Base::thread, Base::threads, Base::weighed_;
  using typename Base::Bits;

 public:
  /// The list follows the histograms, with room for fewer logits than the row has.
  __device__ __forceinline__ ListedPasses(const Sampler<T>& sampler, std::int64_t row, int capacity)
      : Base(sampler, row), capacity_(capacity) {}
  using Base::position_of;

  __device__ __forceinline__ double find_best() {
    for (int digit = thread(); digit < kDigits; digit += threads()) counts()[digit] = 0;
    __syncthreads();
    return Base::find_best_and([&](Bits bits) { atomicAdd(counts() + top_digit(bits), 1U); });
  }

  __device__ __forceinline__ Mass find_total() {
    __shared__ int listed;
    if (thread() == 0) listed = 0;
    const Passing first_left_out = Base::passing_in(kDigits, counts(), capacity_);
    Bits* list = reinterpret_cast<Bits*>(dynamic_shared<std::byte>() + Base::kSharedBytes);
    const Widened<T> best_left_out = sampler_.logit_of(first_key_of(first_left_out.digit));
    Mass own = 0;
    const auto take = [&]<int N>(const Pack<Bits, N>& pack) {
      int count = 0;
#pragma unroll
      for (const Bits bits : pack.at) {
        own += sampler_.weight_of(sampler_.value_of(bits), best_);
        count += sampler_.value_of(bits) > best_left_out ? 1 : 0;
      }
      if (count == 0) return;
      Bits* to = list + atomicAdd(&listed, count);
#pragma unroll
      for (const Bits bits : pack.at) {
        if (sampler_.value_of(bits) > best_left_out) *to++ = bits;
      }
    };
    Base::for_each_pack(
        row_, thread(), threads(), [&](Bits bits) { take(Pack<Bits, 1>{bits}); },
        [&](uint4 pack) { take(same_bits<Pack<Bits>>(pack)); });
    const Mass total = block_exclusive_sum(own).total;
    weighed_ = {list, static_cast<std::size_t>(listed)};
    weighed_mass_ = Base::find_total();
    return total;
  }

  __device__ __forceinline__ Widened<T> logit_at(Mass& target) {
    if (target >= weighed_mass_) {
      weighed_ = row_;
      weighed_mass_ = Base::find_total();
    }
    return Base::logit_at(target);
  }

 private:
  __device__ __forceinline__ static unsigned* counts() { return Base::histogram(false).low; }
  __device__ __forceinline__ int top_digit(Bits bits) const {
    return sampler_.top_level().digit_of(sampler_.key_of(bits));
  }
  __device__ __forceinline__ typename Base::Word first_key_of(int digit) const {
    return static_cast<typename Base::Word>(digit) << sampler_.top_level().shift;
  }

  int capacity_;
  Mass weighed_mass_ = 0;
};

}  // namespace ndops::detail::picking
