// Compiles the functors of ../arithmetic.hpp for the CPU's map engine, with Highway kernels for pow, and for the four
// operations on 16-bit floats.
#include <numbers>

#include "ops/elementwise/cpu/dispatch.hpp"
#include "ops/engine/cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/elementwise/cpu/arithmetic.cpp"
#include <hwy/foreach_target.h>
// This must follow that.
#include "ops/engine/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::detail::HWY_NAMESPACE {

using namespace elementwise;

/// Widening in registers saves three passes over each tile.
template <class Half>
HWY_FLATTEN void operate(const Arithmetic& functor, Half* out, const Half* a, const Half* b, std::int64_t count) {
  const hn::ScalableTag<float> d;
  const auto run = [=](auto f) HWY_ATTR {
    for_each_vector(d, count, [=](std::int64_t i, std::size_t n) HWY_ATTR {
      store_narrowed(d, f(load_widened(d, a + i, n), load_widened(d, b + i, n)), out + i, n);
    });
  };
  if (std::holds_alternative<Add>(functor)) run([](auto x, auto y) HWY_ATTR { return hn::Add(x, y); });
  else if (std::holds_alternative<Subtract>(functor)) run([](auto x, auto y) HWY_ATTR { return hn::Sub(x, y); });
  else if (std::holds_alternative<Multiply>(functor)) run([](auto x, auto y) HWY_ATTR { return hn::Mul(x, y); });
  else run([](auto x, auto y) HWY_ATTR { return hn::Div(x, y); });
}

// These two are good to about 2e-10, for half the instructions of Highway's.

/// For a normal x > 0, which is 2^e m with m near 1. Then log m = 2 atanh s, by Taylor's series.
template <class D>
HWY_INLINE hn::Vec<D> short_log(D d, hn::Vec<D> x) {
  const hn::RebindToUnsigned<D> words;
  const auto one = hn::Set(d, 1);
  const auto biased = hn::ShiftRight<52>(hn::BitCast(words, hn::Mul(x, hn::Set(d, std::numbers::sqrt2))));
  const auto e = hn::Sub(hn::Or(hn::BitCast(d, biased), hn::Set(d, 0x1p52)), hn::Set(d, 0x1p52 + 1023));
  const auto m = hn::Mul(x, hn::BitCast(d, hn::ShiftLeft<52>(hn::Sub(hn::Set(words, 2 * 1023), biased))));
  const auto s = hn::Div(hn::Sub(m, one), hn::Add(m, one));
  auto sum = hn::Set(d, 2.0 / 13);
  HWY_UNROLL(6)
  for (int k = 11; k > 0; k -= 2) sum = hn::MulAdd(sum, hn::Mul(s, s), hn::Set(d, 2.0 / k));
  return hn::MulAdd(e, hn::Set(d, std::numbers::ln2), hn::Mul(s, sum));
}

/// For |x| < 700, which is n ln 2 + r. Adding `shift` leaves n in the low bits, biased as an exponent.
template <class D>
HWY_INLINE hn::Vec<D> short_exp(D d, hn::Vec<D> x) {
  const auto shift = hn::Set(d, 0x1.8p52 + 1023), biased = hn::MulAdd(x, hn::Set(d, std::numbers::log2e), shift);
  const auto r = hn::NegMulAdd(hn::Sub(biased, shift), hn::Set(d, std::numbers::ln2), x);
  auto sum = hn::Set(d, 1.0 / 40320);
  HWY_UNROLL(8)
  for (const double factorial : {5040, 720, 120, 24, 6, 2, 1, 1}) sum = hn::MulAdd(sum, r, hn::Set(d, 1 / factorial));
  return hn::Mul(sum, hn::BitCast(d, hn::ShiftLeft<52>(hn::BitCast(hn::RebindToUnsigned<D>(), biased))));
}

/// exp(b log |a|) in float64, which has the digits that the product loses. The C library serves the special cases.
HWY_FLATTEN void powers(float* out, const float* bases, const float* exponents, std::int64_t count) {
  const hn::ScalableTag<double> d;
  const hn::Rebind<float, decltype(d)> narrow;
  const auto is_whole = [](auto x) HWY_ATTR { return hn::Eq(hn::Round(x), x); };
  for (std::int64_t i = 0; i < count; i += hn::Lanes(d)) {
    const std::size_t n = std::min<std::size_t>(count - i, hn::Lanes(d));
    const auto a = hn::PromoteTo(d, load_widened(narrow, bases + i, n));
    const auto b = hn::PromoteTo(d, load_widened(narrow, exponents + i, n));
    const auto is_usual = hn::And(hn::And(hn::IsFinite(a), hn::IsFinite(b)),
                                  hn::Or(hn::Gt(a, hn::Zero(d)), hn::And(hn::Lt(a, hn::Zero(d)), is_whole(b))));
    const auto logarithm = hn::Clamp(hn::Mul(b, short_log(d, hn::Abs(a))), hn::Set(d, -200), hn::Set(d, 200));
    const auto sign = hn::IfThenZeroElse(is_whole(hn::Mul(b, hn::Set(d, 0.5))), a);
    auto result = hn::DemoteTo(narrow, hn::CopySignToAbs(short_exp(d, logarithm), sign));
    if (!hn::AllTrue(d, is_usual)) [[unlikely]] {
      float results[hn::MaxLanes(d)];
      hn::StoreU(result, narrow, results);
      const std::uint64_t usual = hn::BitsFromMask(d, is_usual);
      for (std::size_t k = 0; k < n; ++k) {
        if ((usual >> k & 1) == 0) results[k] = std::pow(bases[i + k], exponents[i + k]);
      }
      result = hn::LoadU(narrow, results);
    }
    store_narrowed(narrow, result, out + i, n);
  }
}

}  // namespace ndops::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::detail {
namespace {

using namespace elementwise;

template <class Half>
void operate_dense(const void* functor, void* out, const void* const* in, std::int64_t count) {
  HWY_EXPORT_T(table, operate<Half>);
  const auto *a = static_cast<const Half*>(in[0]), *b = static_cast<const Half*>(in[1]);
  HWY_DYNAMIC_DISPATCH_T(table)(*static_cast<const Arithmetic*>(functor), static_cast<Half*>(out), a, b, count);
}

HWY_EXPORT(powers);

void pow_dense(const void* /*functor*/, void* out, const void* const* in, std::int64_t count) {
  const auto *a = static_cast<const float*>(in[0]), *b = static_cast<const float*>(in[1]);
  HWY_DYNAMIC_DISPATCH(powers)(static_cast<float*>(out), a, b, count);
}

template <class... Functors>
bool is_one_of(const Arithmetic& functor) {
  return (std::holds_alternative<Functors>(functor) || ...);
}

}  // namespace

void helpers::apply(Cpu launch, const Arithmetic& functor, const MapJob& job) {
  const auto map_with = [&](DenseKernel kernel, int width) {
    const MapOperand operands[] = {
        {job.out, width}, {input_of(launch, job, 0), width}, {input_of(launch, job, 1), width}};
    map_tiles(kernel, &functor, operands);
  };
  const DType dtype = job.out.dtype;
  const bool is_half = is_floating(dtype) && size_of(dtype) == 2;
  if (is_one_of<Pow>(functor) && (is_half || dtype == DType::float32)) {
    map_with(pow_dense, 4);
  } else if (is_one_of<Add, Subtract, Multiply, Divide>(functor) && is_half && !job.is_mixed()) {
    map_with(dtype == DType::float16 ? operate_dense<float16> : operate_dense<bfloat16>, 2);
  } else {
    dispatch(launch, functor, job);
  }
}

}  // namespace ndops::detail
#endif
