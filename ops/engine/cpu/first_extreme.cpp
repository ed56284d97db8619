// argmax and argmin of a dense run, in Highway.
#include "ops/engine/cpu/first_extreme.hpp"

#include "ops/engine/cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/engine/cpu/first_extreme.cpp"
#include <hwy/foreach_target.h>
// This must follow that.
#include "ops/engine/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::detail::HWY_NAMESPACE {

// One pass finds the highest ordered key and any NaN, and a second, from the cache, the first element that has it.
template <class T>
int find_first_extreme(const T* values, int count, Extreme<T> extreme) {
  const hn::ScalableTag<Widened<T>> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  if (count < lanes) {
    int best = 0;
    for (int i = 1; i < count; ++i)
      best = Extreme<T>::beats(extreme.ordered_key(values[i]), extreme.ordered_key(values[best])) ? i : best;
    return best;
  }

  const auto flip = hn::Set(d, static_cast<Widened<T>>(extreme.ordered_key(Floating<T> ? 1 : 0)));
  const int last = count - lanes;  // the last vector may overlap the one before it
  const auto keys_at = [&](int i) HWY_ATTR {
    if constexpr (Floating<T>) return hn::Mul(load_widened(d, values + i), flip);
    else return hn::Xor(hn::LoadU(d, values + i), flip);
  };
  const auto first_where = [&](auto test) HWY_ATTR {
    for (int i = 0; i < last; i += lanes) {
      if (const auto found = test(keys_at(i)); !hn::AllFalse(d, found))
        return i + int(hn::FindKnownFirstTrue(d, found));
    }
    return last + int(hn::FindKnownFirstTrue(d, test(keys_at(last))));
  };

  auto highest = keys_at(last);
  [[maybe_unused]] auto unordered = hn::MaskFalse(d);
  for (int i = 0; i < last; i += 2 * lanes) {
    const auto a = keys_at(i), b = keys_at(std::min(i + lanes, last));
    highest = hn::Max(highest, hn::Max(a, b));
    prefetch_ahead(values + i);
    if constexpr (Floating<T>) unordered = hn::Or(unordered, hn::IsEitherNaN(a, b));
  }
  if constexpr (Floating<T>) {
    if (hn::AllFalse(d, hn::IsNaN(keys_at(last))) && hn::AllFalse(d, unordered)) highest = hn::MaxOfLanes(d, highest);
    else return first_where([](auto keys) HWY_ATTR { return hn::IsNaN(keys); });
  } else {
    highest = hn::MaxOfLanes(d, highest);
  }
  return first_where([&](auto keys) HWY_ATTR { return hn::Eq(keys, highest); });
}

}  // namespace ndops::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::detail {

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

}  // namespace ndops::detail
#endif
