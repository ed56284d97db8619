#include "ops/normalize/cpu/softmax_row.hpp"

#include <cmath>
#include <numbers>

#include "ops/engine/cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/normalize/cpu/softmax_row.cpp"
#include <hwy/foreach_target.h>
// This must follow that.
#include <hwy/contrib/math/math-inl.h>

#include "ops/engine/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::detail::HWY_NAMESPACE {

/// e^x for x <= 0, or NaN. For floats it takes half the instructions of Highway's, which serves any x.
template <class D>
HWY_INLINE hn::Vec<D> exp_of_nonpositive(D d, hn::Vec<D> given) {
  constexpr bool kWide = sizeof(hn::TFromD<D>) == 8;
  const auto all = [d](double value) HWY_ATTR { return hn::Set(d, static_cast<hn::TFromD<D>>(value)); };
  const auto vanishes = hn::Lt(given, all(kWide ? -746 : -104));  // kept from the rest, where subnormals are slow
  const auto x = hn::IfThenZeroElse(vanishes, given);
  if constexpr (kWide) {
    return hn::IfThenZeroElse(vanishes, hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(d, x)));
  } else {
    // x = n ln 2 + r. Adding `shift` leaves n in the low bits, biased as the exponent of 2^(n + 64), which is normal.
    const auto shift = all(0x1.8p23 + 127 + 64);
    const auto biased = hn::MulAdd(x, all(std::numbers::log2e), shift), n = hn::Sub(biased, shift);
    constexpr double kShortLn2 = 0x1.62ep-1;  // whose multiples are exact
    const auto r = hn::NegMulAdd(n, all(std::numbers::ln2 - kShortLn2), hn::NegMulAdd(n, all(kShortLn2), x));
    // Taylor's series to r^7, times 2^-64, in pairs of terms that do not wait for each other.
    const auto pair = [&](double first, double next)
                          HWY_ATTR { return hn::MulAdd(r, all(0x1p-64 / next), all(0x1p-64 / first)); };
    const auto square = hn::Mul(r, r);
    const auto tail = hn::MulAdd(hn::MulAdd(pair(720, 5040), square, pair(24, 120)), square, pair(2, 6));
    const auto power = hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<D>(), biased)));
    return hn::IfThenZeroElse(vanishes, hn::Mul(hn::MulAdd(tail, square, pair(1, 1)), power));
  }
}

// Three passes: the maximum, the exponentials and their sum, and the scaling. The row waits in scratch, padded with
// -inf.
template <class T>
HWY_FLATTEN void softmax_row(T* out, const T* values, std::int64_t count, bool logarithm, Widened<T>* scratch) {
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

  // A row that is all -inf, or has +inf or NaN, gets a NaN here, which the sum spreads.
  // The terms that equal 1 are counted apart, so that the logarithm of a sum near 1 loses no digits.
  double others = 0;
  std::size_t ties = 0;
  for (std::int64_t first = 0; first < count; first += kRun) {
    auto run = hn::Zero(d);
    for (std::int64_t i = first; i < std::min(first + kRun, count); i += hn::Lanes(d)) {
      const auto below = hn::Sub(hn::LoadU(d, scratch + i), top);
      const auto exponential = exp_of_nonpositive(d, below);
      const auto is_tie = hn::Eq(below, hn::Zero(d));
      ties += hn::CountTrue(d, is_tie);
      run = hn::Add(run, hn::IfThenZeroElse(is_tie, exponential));
      hn::StoreU(logarithm ? below : exponential, d, scratch + i);
    }
    others += hn::ReduceSum(d, run);
  }

  const double rest = (static_cast<double>(ties) - 1) + others;
  const auto scale = hn::Set(d, static_cast<Real>(logarithm ? std::log1p(rest) : 1 / (1 + rest)));
  for_each_vector(d, count, [&](std::int64_t i, std::size_t n) HWY_ATTR {
    const auto x = hn::LoadU(d, scratch + i);
    store_narrowed(d, logarithm ? hn::Sub(x, scale) : hn::Mul(x, scale), out + i, n);
  });
}

}  // namespace ndops::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::detail {

template <class T>
void softmax_of(T* out, const T* values, std::int64_t count, bool logarithm, Widened<T>* scratch) {
  HWY_EXPORT_T(table, softmax_row<T>);
  HWY_DYNAMIC_DISPATCH_T(table)(out, values, count, logarithm, scratch);
}
template void softmax_of(float16*, const float16*, std::int64_t, bool, float*);
template void softmax_of(bfloat16*, const bfloat16*, std::int64_t, bool, float*);
template void softmax_of(float*, const float*, std::int64_t, bool, float*);
template void softmax_of(double*, const double*, std::int64_t, bool, double*);

}  // namespace ndops::detail
#endif
