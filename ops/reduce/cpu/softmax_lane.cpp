#include "ops/reduce/cpu/softmax_lane.hpp"

#include <cmath>

#include "ops/common/cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/reduce/cpu/softmax_lane.cpp"
#include <hwy/foreach_target.h>
// This must follow that.
#include <hwy/contrib/math/math-inl.h>

#include "ops/common/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::HWY_NAMESPACE {

// Three passes: the maximum, the exponentials and their sum, and the scaling. The lane waits in scratch, padded with
// -inf.
template <class T>
HWY_FLATTEN void normalise(T* out, const T* values, std::int64_t count, bool logarithm, Widened<T>* scratch) {
  using Real = Widened<T>;
  constexpr std::int64_t kRun = 256;  // of additions in Real
  const hn::CappedTag<Real, kSoftmaxSpare> d;
  const auto nothing = hn::Set(d, -INFINITY);

  auto highest = nothing;
  for_each_vector(d, count, [&](std::int64_t i, std::size_t n) HWY_ATTR {
    const auto x = hn::IfThenElse(hn::FirstN(d, n), load_widened(d, values + i, n), nothing);
    highest = hn::Max(highest, x);
    hn::StoreU(x, d, scratch + i);
  });
  const auto top = hn::MaxOfLanes(d, highest);

  // A lane that is all -inf, or has +inf or NaN, gets a NaN here, which the sum spreads.
  const auto least = hn::Set(d, sizeof(Real) == 4 ? -104 : -746);
  double sum = 0;
  for (std::int64_t first = 0; first < count; first += kRun) {
    auto run = hn::Zero(d);
    for (std::int64_t i = first; i < std::min(first + kRun, count); i += hn::Lanes(d)) {
      const auto below = hn::Sub(hn::LoadU(d, scratch + i), top);
      const auto vanishes = hn::Lt(below, least);  // kept from Exp, where subnormals would be slow
      const auto exponential = hn::IfThenZeroElse(vanishes, hn::Exp(d, hn::IfThenZeroElse(vanishes, below)));
      run = hn::Add(run, hn::IfThenElse(hn::IsNaN(below), below, exponential));
      hn::StoreU(logarithm ? below : exponential, d, scratch + i);
    }
    sum += hn::ReduceSum(d, run);
  }

  const auto scale = hn::Set(d, static_cast<Real>(logarithm ? std::log(sum) : 1 / sum));
  for_each_vector(d, count, [&](std::int64_t i, std::size_t n) HWY_ATTR {
    const auto x = hn::LoadU(d, scratch + i);
    store_narrowed(d, logarithm ? hn::Sub(x, scale) : hn::Mul(x, scale), out + i, n);
  });
}

}  // namespace ndops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops {

template <class T>
void softmax_of(T* out, const T* values, std::int64_t count, bool logarithm, Widened<T>* scratch) {
  HWY_EXPORT_T(table, normalise<T>);
  HWY_DYNAMIC_DISPATCH_T(table)(out, values, count, logarithm, scratch);
}
template void softmax_of(float16*, const float16*, std::int64_t, bool, float*);
template void softmax_of(bfloat16*, const bfloat16*, std::int64_t, bool, float*);
template void softmax_of(float*, const float*, std::int64_t, bool, float*);
template void softmax_of(double*, const double*, std::int64_t, bool, double*);

}  // namespace ndops
#endif
