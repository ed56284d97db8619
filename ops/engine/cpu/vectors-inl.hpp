// What Highway kernels share. It is included once for each target, so its guard toggles.
#if defined(NDOPS_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NDOPS_LANES_INL
#undef NDOPS_LANES_INL
#else
#define NDOPS_LANES_INL
#endif

#include <hwy/highway.h>

#include "src/array/convert.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using HighwayHalf = std::conditional_t<std::same_as<T, float16>, hwy::float16_t, hwy::bfloat16_t>;

/// A vector of T's that have been widened to `d`'s type, of which there may be only `count`. The rest are zeros.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_widened(D d, const T* from, std::size_t count = hn::MaxLanes(D())) {
  const bool whole = count >= hn::Lanes(d);
  if constexpr (HalfFloat<T>) {
    const hn::Rebind<std::uint16_t, D> narrow;
    const auto bits = whole ? hn::LoadU(narrow, &from->bits) : hn::LoadN(narrow, &from->bits, count);
    const auto wide = hn::PromoteTo(d, hn::BitCast(hn::Rebind<HighwayHalf<T>, D>(), bits));
    if constexpr (std::same_as<T, bfloat16>) return wide;
#if HWY_ARCH_X86 && HWY_TARGET > HWY_AVX2
    // Without F16C, Highway takes infinities and NaNs for numbers.
    const hn::RebindToUnsigned<D> words;
    const auto special = hn::Ge(hn::Abs(wide), hn::Set(d, 65536.0F));
    return hn::Or(wide, hn::IfThenElseZero(special, hn::BitCast(d, hn::Set(words, 0x7F800000U))));
#endif
    return wide;
  } else {
    return whole ? hn::LoadU(d, from) : hn::LoadN(d, from, count);
  }
}

/// Rounds floats to the nearest 16-bit ones, ties to even.
template <HalfFloat T, class D>
HWY_INLINE auto narrowed_bits(D d, hn::Vec<D> values) {
  const hn::Rebind<std::uint16_t, D> narrow;
  const hn::RebindToUnsigned<D> words;
  const auto word = [&](std::uint32_t value) HWY_ATTR { return hn::Set(words, value); };
  const auto bits = hn::BitCast(words, values);
  if constexpr (std::same_as<T, bfloat16>) {
    const auto rounded = hn::Add(bits, hn::Add(word(0x7FFF), hn::And(hn::ShiftRight<16>(bits), word(1))));
    const auto kept = hn::IfThenElse(hn::RebindMask(words, hn::IsNaN(values)), hn::Or(bits, word(0x400000)), rounded);
    return hn::TruncateTo(narrow, hn::ShiftRight<16>(kept));
  } else {
#if HWY_ARCH_X86 && HWY_TARGET > HWY_AVX2
    // Adding a power of two makes the float unit do the rounding, and leaves the result in the low bits.
    const auto magnitude = hn::Min(hn::Abs(values), hn::Set(d, 65536.0F));
    const auto exponent = hn::And(hn::BitCast(words, hn::Max(magnitude, hn::Set(d, 0x1p-14F))), word(0x7F800000));
    const auto rounder = hn::Add(exponent, word(13 << 23));
    const auto mantissa = hn::Sub(hn::BitCast(words, hn::Add(magnitude, hn::BitCast(d, rounder))), rounder);
    const auto number = hn::Add(hn::ShiftRight<13>(hn::Sub(exponent, word(113 << 23))), mantissa);
    const auto kept = hn::IfThenElse(hn::RebindMask(words, hn::IsNaN(values)), word(0x7E00), number);
    return hn::TruncateTo(narrow, hn::Or(kept, hn::And(hn::ShiftRight<16>(bits), word(0x8000))));
#else
    static_cast<void>(d);
    return hn::BitCast(narrow, hn::DemoteTo(hn::Rebind<hwy::float16_t, D>(), values));
#endif
  }
}

/// The reverse of `load_widened`.
template <class D, class T>
HWY_INLINE void store_narrowed(D d, hn::Vec<D> values, T* to, std::size_t count = hn::MaxLanes(D())) {
  if constexpr (HalfFloat<T>) {
    const hn::Rebind<std::uint16_t, D> narrow;
    if (count >= hn::Lanes(d)) hn::StoreU(narrowed_bits<T>(d, values), narrow, &to->bits);
    else hn::StoreN(narrowed_bits<T>(d, values), narrow, &to->bits, count);
  } else {
    if (count >= hn::Lanes(d)) hn::StoreU(values, d, to);
    else hn::StoreN(values, d, to, count);
  }
}

/// The hardware's prefetcher stops at the end of each page. The address need not be valid.
HWY_INLINE void prefetch_ahead(const void* address) {
  constexpr std::uintptr_t kDistance = 4096;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) + kDistance));
}

/// Calls `f(i, how many)` for each vector of `count` elements. Only the last can be short.
template <class D, class F>
HWY_INLINE void for_each_vector(D d, std::int64_t count, F f) {
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
  std::int64_t i = 0;
  for (; i + lanes <= count; i += lanes) f(i, hn::Lanes(d));
  if (i < count) f(i, static_cast<std::size_t>(count - i));
}

/// A partition by compressing vectors. The words below `pivot` close up in place, and it returns how many they are. The
/// others go to `high`, which needs room for `Spare` more, since it stores whole vectors.
template <int Spare, class Word>
HWY_INLINE std::int64_t split_words(Word* words, std::int64_t count, Word pivot, Word* high) {
  std::int64_t low = 0, i = 0;
  if constexpr (sizeof(Word) <= 8) {
    const hn::CappedTag<Word, Spare> d;
    for (const auto lanes = static_cast<std::int64_t>(hn::Lanes(d)); i + lanes <= count; i += lanes) {
      const auto vector = hn::LoadU(d, words + i);
      const auto below = hn::Lt(vector, hn::Set(d, pivot));
      // AVX-512 can compress straight into memory, but on recent CPUs that is slower than through a register.
      const auto lows = hn::Compress(vector, below), highs = hn::CompressNot(vector, below);
      hn::StoreU(highs, d, high + (i - low));
      hn::StoreU(lows, d, words + low);
      low += static_cast<std::int64_t>(hn::CountTrue(d, below));
    }
  }
  for (; i < count; ++i) {
    const Word word = words[i];
    words[low] = high[i - low] = word;
    low += word < pivot ? 1 : 0;
  }
  return low;
}

}  // namespace ndops::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
