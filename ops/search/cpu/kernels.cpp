#include "ops/search/cpu/kernels.hpp"

#include "ops/common/cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/search/cpu/kernels.cpp"
#include <hwy/foreach_target.h>

#include "ops/common/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::HWY_NAMESPACE {

// One pass finds the highest rank and any NaN, and a second, from the cache, the first element that has it.
template <class T>
int find_first_extreme(const T* values, int count, Extreme<T> extreme) {
  const hn::ScalableTag<Widened<T>> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  if (count < lanes) {
    int best = 0;
    for (int i = 1; i < count; ++i)
      best = Extreme<T>::beats(extreme.rank(values[i]), extreme.rank(values[best])) ? i : best;
    return best;
  }

  const auto turn = hn::Set(d, static_cast<Widened<T>>(extreme.rank(Floating<T> ? 1 : 0)));
  const int last = count - lanes;  // the last vector may overlap the one before it
  const auto ranks_at = [&](int i) HWY_ATTR {
    if constexpr (Floating<T>) return hn::Mul(load_widened(d, values + i), turn);
    else return hn::Xor(hn::LoadU(d, values + i), turn);
  };
  const auto first_where = [&](auto test) HWY_ATTR {
    for (int i = 0; i < last; i += lanes) {
      if (const auto found = test(ranks_at(i)); !hn::AllFalse(d, found))
        return i + int(hn::FindKnownFirstTrue(d, found));
    }
    return last + int(hn::FindKnownFirstTrue(d, test(ranks_at(last))));
  };

  auto highest = ranks_at(last);
  [[maybe_unused]] auto unordered = hn::MaskFalse(d);
  for (int i = 0; i < last; i += 2 * lanes) {
    const auto a = ranks_at(i), b = ranks_at(std::min(i + lanes, last));
    highest = hn::Max(highest, hn::Max(a, b));
    prefetch_ahead(values + i);
    if constexpr (Floating<T>) unordered = hn::Or(unordered, hn::IsEitherNaN(a, b));
  }
  if constexpr (Floating<T>) {
    if (hn::AllFalse(d, hn::IsNaN(ranks_at(last))) && hn::AllFalse(d, unordered)) highest = hn::MaxOfLanes(d, highest);
    else return first_where([](auto ranks) HWY_ATTR { return hn::IsNaN(ranks); });
  } else {
    highest = hn::MaxOfLanes(d, highest);
  }
  return first_where([&](auto ranks) HWY_ATTR { return hn::Eq(ranks, highest); });
}

template <class T>
std::int64_t mark_each_nonzero(const T* values, std::int64_t count, T bits, std::uint64_t* words) {
  const hn::ScalableTag<T> d;
  std::int64_t found = 0;
  for (std::int64_t first = 0; first < count; first += 64) {
    std::uint64_t word = 0;
    const auto mark = [&](std::int64_t i, std::size_t n) HWY_ATTR {
      const auto masked = hn::And(load_widened(d, values + first + i, n), hn::Set(d, bits));
      word |= hn::BitsFromMask(d, hn::Ne(masked, hn::Zero(d))) << i;
    };
    if (count - first >= 64) for_each_vector(d, 64, mark);
    else for_each_vector(d, count - first, mark);
    *words++ = word;
    found += static_cast<std::int64_t>(hwy::PopCount(word));
  }
  return found;
}

}  // namespace ndops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops {

template <class T>
int first_extreme(const T* values, int count, Extreme<T> extreme) {
  HWY_EXPORT_T(table, find_first_extreme<T>);
  return HWY_DYNAMIC_DISPATCH_T(table)(values, count, extreme);
}
template int first_extreme(const std::uint8_t*, int, Extreme<std::uint8_t>);
template int first_extreme(const std::uint16_t*, int, Extreme<std::uint16_t>);
template int first_extreme(const std::uint32_t*, int, Extreme<std::uint32_t>);
template int first_extreme(const std::uint64_t*, int, Extreme<std::uint64_t>);
template int first_extreme(const float16*, int, Extreme<float16>);
template int first_extreme(const bfloat16*, int, Extreme<bfloat16>);
template int first_extreme(const float*, int, Extreme<float>);
template int first_extreme(const double*, int, Extreme<double>);

template <class T>
std::int64_t mark_nonzero(const T* values, std::int64_t count, T bits, std::uint64_t* words) {
  HWY_EXPORT_T(table, mark_each_nonzero<T>);
  return HWY_DYNAMIC_DISPATCH_T(table)(values, count, bits, words);
}
template std::int64_t mark_nonzero(const std::uint8_t*, std::int64_t, std::uint8_t, std::uint64_t*);
template std::int64_t mark_nonzero(const std::uint16_t*, std::int64_t, std::uint16_t, std::uint64_t*);
template std::int64_t mark_nonzero(const std::uint32_t*, std::int64_t, std::uint32_t, std::uint64_t*);
template std::int64_t mark_nonzero(const std::uint64_t*, std::int64_t, std::uint64_t, std::uint64_t*);

}  // namespace ndops
#endif
