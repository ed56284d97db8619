#include "ops/engine/cpu/halves.hpp"

#include "ops/engine/cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/engine/cpu/halves.cpp"
#include <hwy/foreach_target.h>

#include "ops/engine/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::detail::HWY_NAMESPACE {

template <class To, class From>
void convert_all(void* to, const void* from, std::int64_t count) {
  const hn::ScalableTag<float> d;
  for_each_vector(d, count, [&](std::int64_t i, std::size_t n) HWY_ATTR {
    // The 16-bit side is the one in memory, and the kernel that runs between tiles would leave that idle.
    if constexpr (HalfFloat<From>) prefetch_ahead(static_cast<const From*>(from) + i);
    else prefetch_ahead(static_cast<To*>(to) + i);
    store_narrowed(d, load_widened(d, static_cast<const From*>(from) + i, n), static_cast<To*>(to) + i, n);
  });
}

template <class Half>
void convert_halves(bool widens, void* to, const void* from, std::int64_t count) {
  widens ? convert_all<float, Half>(to, from, count) : convert_all<Half, float>(to, from, count);
}

}  // namespace ndops::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::detail {
namespace {

template <class Half, bool Widens>
void convert_dense(void* to, const void* from, std::int64_t count) {
  HWY_EXPORT_T(table, convert_halves<Half>);
  HWY_DYNAMIC_DISPATCH_T(table)(Widens, to, from, count);
}

}  // namespace

Conversion widening_of(DType dtype) {
  if (dtype == DType::float16) return convert_dense<float16, true>;
  return dtype == DType::bfloat16 ? convert_dense<bfloat16, true> : nullptr;
}

Conversion narrowing_to(DType dtype) {
  if (dtype == DType::float16) return convert_dense<float16, false>;
  return dtype == DType::bfloat16 ? convert_dense<bfloat16, false> : nullptr;
}

}  // namespace ndops::detail
#endif
