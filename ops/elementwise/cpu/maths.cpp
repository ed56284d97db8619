// Highway's polynomials serve each element that is in their range. The functor itself serves the others, and all the
// elements of a function that Highway lacks.
#include <algorithm>

#include "ops/elementwise/cpu/dispatch.hpp"
#include "ops/elementwise/cpu/tables.hpp"
#include "ops/engine/cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/elementwise/cpu/maths.cpp"
#include <hwy/foreach_target.h>
// This must follow that.
#include <hwy/contrib/math/math-inl.h>

#include "ops/engine/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::detail::HWY_NAMESPACE {

using namespace elementwise;

template <class F>
struct Polynomial;

template <int Low, int High>
struct Within {
  static constexpr double kLow = Low, kHigh = High;
  static constexpr bool kKeepsZeros = false;
};
/// For functions whose value at either zero is that zero.
template <int Low, int High>
struct ThroughZero : Within<Low, High> {
  static constexpr bool kKeepsZeros = true;
};

// The ranges exclude their ends. Beyond 100, a sine near one of its zeros would lose digits.
// clang-format off
template <> struct Polynomial<Exp> : Within<-87, 88> { static auto of(auto d, auto x) { return hn::Exp(d, x); } };
template <> struct Polynomial<Expm1> : ThroughZero<-87, 88> { static auto of(auto d, auto x) { return hn::Expm1(d, x); } };
template <> struct Polynomial<Log> : Within<0, INT32_MAX> { static auto of(auto d, auto x) { return hn::Log(d, x); } };
template <> struct Polynomial<Log1p> : ThroughZero<-1, INT32_MAX> { static auto of(auto d, auto x) { return hn::Log1p(d, x); } };
template <> struct Polynomial<Sin> : ThroughZero<-100, 100> { static auto of(auto d, auto x) { return hn::Sin(d, x); } };
template <> struct Polynomial<Cos> : Within<-100, 100> { static auto of(auto d, auto x) { return hn::Cos(d, x); } };
template <> struct Polynomial<Asin> : ThroughZero<-1, 1> { static auto of(auto d, auto x) { return hn::Asin(d, x); } };
template <> struct Polynomial<Acos> : Within<-1, 1> { static auto of(auto d, auto x) { return hn::Acos(d, x); } };
template <> struct Polynomial<Atan> : ThroughZero<-INT32_MAX, INT32_MAX> { static auto of(auto d, auto x) { return hn::Atan(d, x); } };
template <> struct Polynomial<Sinh> : ThroughZero<-87, 87> { static auto of(auto d, auto x) { return hn::Sinh(d, x); } };
template <> struct Polynomial<Tanh> : ThroughZero<-INT32_MAX, INT32_MAX> { static auto of(auto d, auto x) { return hn::Tanh(d, x); } };
// clang-format on
template <>
struct Polynomial<Sigmoid> : Within<-87, 87> {
  static auto of(auto d, auto x) { return hn::Div(hn::Set(d, 1), hn::Add(hn::Set(d, 1), hn::Exp(d, hn::Neg(x)))); }
};
template <>
struct Polynomial<Silu> : Within<-87, 87> {
  static auto of(auto d, auto x) { return hn::Div(x, hn::Add(hn::Set(d, 1), hn::Exp(d, hn::Neg(x)))); }
};
template <>
struct Polynomial<GeluTanh> : Within<-9, 1000> {
  static auto of(auto d, auto x) {
    const auto all = [d](double value) HWY_ATTR { return hn::Set(d, static_cast<hn::TFromD<decltype(d)>>(value)); };
    const auto power = hn::Mul(x, hn::MulAdd(hn::Mul(x, x), all(-GeluTanh::kCubic), all(-GeluTanh::kLinear)));
    return hn::Div(x, hn::Add(all(1), hn::Exp(d, hn::Max(power, all(-80)))));
  }
};

/// The normal tail at a is exp(-a^2 / 2) t P(t), where t = 1 / (1 + a / 4) and P is a minimax fit for float32.
template <>
struct Polynomial<Gelu> : Within<-12, INT32_MAX> {
  static auto of(auto d, auto x) {
    const auto all = [d](float value) HWY_ATTR { return hn::Set(d, value); };
    const auto a = hn::Min(hn::Abs(x), all(12)), t = hn::Div(all(4), hn::Add(all(4), a));
    auto sum = all(0.0149756594F);
    HWY_UNROLL(9)
    for (const float coefficient : {-0.0537264642F, 0.0293700046F, 0.0596486758F, -0.0147074616F, 0.102298108F,
                                    0.0662137628F, 0.0968521543F, 0.0993178144F, 0.09975775F}) {
      sum = hn::MulAdd(sum, t, all(coefficient));
    }
    // The exponential would magnify the rounding of the square, so that is put back. Dekker's product finds it on
    // targets with no fused multiply-add too.
    const auto square = hn::Mul(a, a), power = hn::Mul(square, all(-0.5F));
    const auto high = hn::And(a, all(std::bit_cast<float>(0xFFFFF000U))), low = hn::Sub(a, high);
    const auto rounding = hn::MulAdd(hn::Add(a, high), low, hn::MulSub(high, high, square));
    const auto factor = hn::MulAdd(hn::Mul(rounding, all(-0.5F)), t, t);
    const auto tail = hn::Mul(hn::Mul(sum, factor), hn::Exp(d, power));
    return hn::Mul(x, hn::IfThenElse(hn::Lt(x, all(0)), tail, hn::Sub(all(1), tail)));
  }
};

template <class F, class T>
HWY_FLATTEN void evaluate(T* out, const T* in, std::int64_t count) {
  using P = Polynomial<F>;
  const hn::ScalableTag<T> d;
  for (std::int64_t i = 0; i < count; i += hn::Lanes(d)) {
    const std::size_t n = std::min<std::size_t>(count - i, hn::Lanes(d));
    const auto x = load_widened(d, in + i, n);
    const auto inside = hn::And(hn::Gt(x, hn::Set(d, T(P::kLow))), hn::Lt(x, hn::Set(d, T(P::kHigh))));
    auto y = P::of(d, x);
    if constexpr (P::kKeepsZeros) y = hn::IfThenElse(hn::Lt(hn::Abs(x), hn::Set(d, T(1e-20))), x, y);
    if (!hn::AllTrue(d, inside)) [[unlikely]] {
      T results[hn::MaxLanes(d)];
      hn::StoreU(y, d, results);
      for (std::size_t k = 0; k < n; ++k) {
        if (!(in[i + k] > T(P::kLow) && in[i + k] < T(P::kHigh))) results[k] = F()(in[i + k]);
      }
      y = hn::LoadU(d, results);
    }
    store_narrowed(d, y, out + i, n);
  }
}

template <class F>
void evaluate_either(DType dtype, void* out, const void* in, std::int64_t count) {
  if (dtype != DType::float64) evaluate<F>(static_cast<float*>(out), static_cast<const float*>(in), count);
  else if constexpr (!std::same_as<F, Gelu>)
    evaluate<F>(static_cast<double*>(out), static_cast<const double*>(in), count);
  else
    std::transform(static_cast<const double*>(in), static_cast<const double*>(in) + count, static_cast<double*>(out),
                   F());
}

}  // namespace ndops::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::detail {
namespace {

template <class F>
void evaluate_dense(const void* dtype, void* out, const void* const* in, std::int64_t count) {
  HWY_EXPORT_T(table, evaluate_either<F>);
  HWY_DYNAMIC_DISPATCH_T(table)(*static_cast<const DType*>(dtype), out, in[0], count);
}

}  // namespace

void helpers::apply(Cpu launch, const elementwise::Maths& functor, const elementwise::MapJob& job) {
  const auto apply_chosen = [&]<class F>(const F& chosen) {
    if (F::kInputs == 1 && F::kDomain == elementwise::Domain::real && elementwise::map_by_table(launch, functor, job))
      return;
    if constexpr (requires { HWY_NAMESPACE::Polynomial<F>::kLow; }) {
      const DType& dtype = job.out.dtype;
      const int width = std::max(size_of(dtype), 4);
      const MapOperand operands[] = {{job.out, width}, {elementwise::input_of(launch, job, 0), width}};
      map_tiles(evaluate_dense<F>, &dtype, operands);
    } else {
      elementwise::map_functor(launch, chosen, job);
    }
  };
  std::visit(apply_chosen, functor);
}

}  // namespace ndops::detail
#endif
