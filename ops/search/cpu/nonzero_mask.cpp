// Compares a vector of elements with zero at a time, and joins the masks into words.
#include "ops/search/cpu/nonzero_mask.hpp"

#include "ops/engine/cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/search/cpu/nonzero_mask.cpp"
#include <hwy/foreach_target.h>
// This must follow that.
#include "ops/engine/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::detail::HWY_NAMESPACE {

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

}  // namespace ndops::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::detail {

template <class T>
std::int64_t mark_nonzero(const T* values, std::int64_t count, T bits, std::uint64_t* words) {
  HWY_EXPORT_T(table, mark_each_nonzero<T>);
  return HWY_DYNAMIC_DISPATCH_T(table)(values, count, bits, words);
}
template std::int64_t mark_nonzero(const std::uint8_t*, std::int64_t, std::uint8_t, std::uint64_t*);
template std::int64_t mark_nonzero(const std::uint16_t*, std::int64_t, std::uint16_t, std::uint64_t*);
template std::int64_t mark_nonzero(const std::uint32_t*, std::int64_t, std::uint32_t, std::uint64_t*);
template std::int64_t mark_nonzero(const std::uint64_t*, std::int64_t, std::uint64_t, std::uint64_t*);

}  // namespace ndops::detail
#endif
