// The exponentials behind softmax and logsumexp. It is included once for each target, so its guard toggles.
#if defined(NDOPS_EXPONENTIALS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NDOPS_EXPONENTIALS_INL
#undef NDOPS_EXPONENTIALS_INL
#else
#define NDOPS_EXPONENTIALS_INL
#endif

#include <hwy/contrib/math/math-inl.h>

#include <cmath>
#include <numbers>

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

/// Widens a row into `scratch`, padded to a whole vector with -inf, and returns its maximum in every lane.
template <class D, class T>
HWY_INLINE hn::Vec<D> stage_row(D d, Widened<T>* scratch, const T* values, std::int64_t count) {
  const auto nothing = hn::Set(d, -INFINITY);
  auto highest = nothing;
  for_each_vector(d, count, [&](std::int64_t i, std::size_t n) HWY_ATTR {
    prefetch_ahead(values + i);
    const auto x = hn::IfThenElse(hn::FirstN(d, n), load_widened(d, values + i, n), nothing);
    highest = hn::Max(highest, x);
    hn::StoreU(x, d, scratch + i);
  });
  return hn::MaxOfLanes(d, highest);
}

/// The sum of exp(x - top) over a staged row, less 1. It calls `use(i, x - top, its exponential)` for each vector.
/// A row that is all -inf, or has +inf or NaN, gives NaN.
template <class D, class Use>
HWY_INLINE double sum_of_exponentials(D d, const hn::TFromD<D>* row, std::int64_t count, hn::Vec<D> top, Use use) {
  constexpr std::int64_t kRun = 256;  // of additions in the row's type
  // The terms that equal 1 are counted apart, so that the logarithm of a sum near 1 loses no digits.
  double others = 0;
  std::size_t ties = 0;
  for (std::int64_t first = 0; first < count; first += kRun) {
    auto run = hn::Zero(d);
    for (std::int64_t i = first; i < std::min(first + kRun, count); i += hn::Lanes(d)) {
      const auto below = hn::Sub(hn::LoadU(d, row + i), top);
      const auto exponential = exp_of_nonpositive(d, below);
      const auto is_tie = hn::Eq(below, hn::Zero(d));
      ties += hn::CountTrue(d, is_tie);
      run = hn::Add(run, hn::IfThenZeroElse(is_tie, exponential));
      use(i, below, exponential);
    }
    others += hn::ReduceSum(d, run);
  }
  return (static_cast<double>(ties) - 1) + others;
}

}  // namespace ndops::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
