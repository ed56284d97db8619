// Kulisch accumulators in shared memory: fixed-point integers that are wide enough for every finite float.
//
// Integer addition is associative, so the order of the atomics cannot matter. Nothing is rounded, so no scale has to be
// found first. The limbs have 32 bits, the widest that shared memory adds natively.
#pragma once

#include "ops/index/cuda/terms.cuh"

namespace ndops::detail::indexing {

/// `enabled ? atomicAdd(address, addend) : otherwise`, as one predicated instruction and not a branch.
__device__ __forceinline__ unsigned atomic_add_if(bool enabled, unsigned* shared, unsigned index, unsigned addend,
                                                  unsigned otherwise) {
  const unsigned address = static_cast<unsigned>(__cvta_generic_to_shared(shared)) + 4 * index;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %3, 0; @p atom.shared.add.u32 %0, [%1], %2; }"
               : "+r"(otherwise)
               : "r"(address), "r"(addend), "r"(unsigned{enabled})
               : "memory");
  return otherwise;
}

/// Each limb is a signed digit, stored with a bias of 2^31, so that a sum which changes sign does not borrow through
/// all the limbs above it. The top limb has no bias, and keeps its low bits for flags.
template <class T>
class Accumulators {
  using Bits = std::make_signed_t<UnsignedOfSize<sizeof(T)>>;
  /// Holds a significand that is shifted by up to 31 bits.
  using Shifted = std::conditional_t<sizeof(T) == 4, std::int64_t, __int128>;
  using Limits = std::numeric_limits<T>;
  static constexpr int kFractionBits = Limits::digits - 1, kExponentMask = 2 * Limits::max_exponent - 1;
  static constexpr int kLowestBit = Limits::min_exponent - Limits::digits;
  static constexpr int kLimbsPerTerm = sizeof(T) == 4 ? 2 : 3;
  static constexpr unsigned kBias = 0x80000000;
  /// A NaN sets the first two.
  static constexpr unsigned kSawInfinity = 1, kSawMinusInfinity = 2, kSawOtherThanMinusZero = 4;
  static constexpr int kFlagBits = 3;

 public:
  static constexpr int kLimbs = (kExponentMask - 1) / 32 + kLimbsPerTerm + 1, kTop = kLimbs - 1;

  /// Clears them; a barrier must follow. The sign of a sum of zeros is kept only if `tracks_zeros` is then set.
  __device__ __forceinline__ Accumulators(unsigned* limbs, int slots) : limbs_(limbs), slots_(slots) {
    for (int i = 4 * threadIdx.x; i < kLimbs * slots; i += 4 * blockDim.x) {
      const unsigned zero = i < kTop * slots ? kBias : 0;
      *reinterpret_cast<uint4*>(limbs + i) = {zero, zero, zero, zero};
    }
  }

  /// The keys are slots. What each atomic returns tells this thread whether it caused a carry, which it then passes on.
  /// The four terms advance together, so that their atomics overlap.
  __device__ __forceinline__ void add(const Quad<T>& quad) const {
    Shifted rest[4];
    int first_limbs[4];
    bool needs_flags = tracks_zeros;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const auto bits = same_bits<Bits>(quad.values[i]);
      const int position = max(static_cast<int>(bits >> kFractionBits & kExponentMask) - 1, 0);
      const Bits significand = (bits & std::numeric_limits<Bits>::max()) - (Bits{position} << kFractionBits);
      rest[i] = static_cast<Shifted>(bits < 0 ? -significand : significand) << position % 32;
      first_limbs[i] = position / 32;
      needs_flags |= !isfinite(quad.values[i]);
    }
#pragma unroll
    for (int step = 0; step < kLimbsPerTerm; ++step) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const unsigned old =
            atomic_add_if(quad.keys[i] != kNoKey, limbs_, (first_limbs[i] + step) * slots_ + quad.keys[i],
                          static_cast<unsigned>(rest[i]), kBias);
        rest[i] = (rest[i] + old) >> 32;
      }
    }
    if (!needs_flags && static_cast<unsigned>(rest[0] | rest[1] | rest[2] | rest[3]) == 0) return;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (quad.keys[i] != kNoKey)
        finish(limbs_ + quad.keys[i], first_limbs[i] + kLimbsPerTerm, static_cast<int>(rest[i]), quad.values[i]);
    }
  }

  /// Horner's rule from the top. Signed digits do not cancel, so the result is good to a double's last place or two.
  __device__ __forceinline__ double read(unsigned slot) const {
    const unsigned top = limbs_[kTop * slots_ + slot];
    if ((top & kSawInfinity) != 0) return (top & kSawMinusInfinity) != 0 ? NAN : INFINITY;
    if ((top & kSawMinusInfinity) != 0) return -INFINITY;
    double sum = static_cast<int>(top) >> kFlagBits;
    int lowest = 0;
#pragma unroll 11
    for (int limb = kTop - 1; limb >= 0; --limb) {
      const double digit = __hiloint2double(0x43300000, limbs_[limb * slots_ + slot]) - (0x1p52 + kBias);
      if (sizeof(T) == 8 && std::fabs(sum) >= 0x1p64) continue;  // the rest cannot show, and the sum might overflow
      sum = std::fma(sum, 0x1p32, digit);
      lowest = limb;
    }
    if (sum == 0 && (top & kSawOtherThanMinusZero) == 0) return kNoTotal<T>;
    return sizeof(T) == 4 ? sum * Limits::denorm_min() : scalbn(sum, 32 * lowest + kLowestBit);
  }

  bool tracks_zeros = false;

 private:
  /// Passes a carry on from `limb` up, and sets the flags. `read` ignores the digits that a non-finite term added.
  __device__ __forceinline__ void finish(unsigned* own, int limb, int carry, T value) const {
#pragma unroll 1
    for (; carry != 0 && limb < kTop; ++limb)
      carry = static_cast<int>((std::int64_t{carry} + atomicAdd(own + limb * slots_, carry)) >> 32);
    if (carry != 0) atomicAdd(own + kTop * slots_, carry << kFlagBits);
    const unsigned flags = (value < INFINITY ? 0 : kSawInfinity) | (value > -INFINITY ? 0 : kSawMinusInfinity) |
                           (tracks_zeros && !is_minus_zero(value) ? kSawOtherThanMinusZero : 0);
    if (flags != 0) atomicOr(own + kTop * slots_, flags);
  }

  unsigned* limbs_;
  int slots_;
};

/// Integers wrap, so two limbs hold their sum.
template <>
class Accumulators<std::uint64_t> {
 public:
  static constexpr int kLimbs = 2;

  __device__ __forceinline__ Accumulators(unsigned* limbs, int slots) : low_(limbs), high_(limbs + slots) {
    for (int i = threadIdx.x; i < kLimbs * slots; i += blockDim.x) limbs[i] = 0;
  }

  __device__ __forceinline__ void add(const Quad<std::uint64_t>& quad) const {
    unsigned olds[4];
#pragma unroll
    for (int i = 0; i < 4; ++i)
      olds[i] = atomic_add_if(quad.keys[i] != kNoKey, low_, quad.keys[i], static_cast<unsigned>(quad.values[i]), 0);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const auto carry = static_cast<unsigned>((quad.values[i] + olds[i]) >> 32);
      atomic_add_if(quad.keys[i] != kNoKey && carry != 0, high_, quad.keys[i], carry, 0);
    }
  }

  __device__ __forceinline__ std::uint64_t read(unsigned slot) const {
    return std::uint64_t{high_[slot]} << 32 | low_[slot];
  }

  bool tracks_zeros = false;

 private:
  unsigned *low_, *high_;
};

/// The sum of one slot of `count` consecutive tables, in a fixed order.
template <class T>
__device__ __forceinline__ Total<T> sum_of_tables(const Total<T>* first, int count, int slots) {
  Total<T> sum = kNoTotal<T>;
#pragma unroll 16
  for (int table = 0; table < count; ++table) sum += first[table * slots];
  return sum;
}

}  // namespace ndops::detail::indexing
