// Elementwise arithmetic on complex numbers, for the visit engine of either backend.
#pragma once

#include <cmath>
#include <cstring>

#include "ops/complex/helpers.hpp"
#include "ops/element/exact.hpp"
#include "ops/engine/visit.hpp"

#ifdef __CUDACC__
#include <thrust/complex.h>
#else
#include <complex>
#endif

namespace ndops::detail::complex_numbers {

#ifdef __CUDACC__
namespace library = thrust;
#else
namespace library = std;
#endif
using library::complex;

/// Smith's method. Operands near either end of the range are scaled first, as Baudin and Smith propose.
NDOPS_HOST_DEVICE complex<double> quotient(complex<double> top, complex<double> bottom) {
  double scale = 1;
  const auto scale_into_range = [](complex<double>& z) {
    const double larger = std::fmax(std::fabs(z.real()), std::fabs(z.imag()));
    const double factor = larger >= 0x1p1023 ? 0.5 : larger < 0x1p-968 ? 0x1p106 : 1;
    z *= factor;
    return factor;
  };
  scale /= scale_into_range(top);
  scale *= scale_into_range(bottom);
  const double a = top.real(), b = top.imag(), c = bottom.real(), d = bottom.imag();
  if (c == 0 && d == 0) return {a / std::fabs(c), b / std::fabs(c)};
  if (std::fabs(c) >= std::fabs(d)) {
    const double ratio = d / c, divisor = c + d * ratio;
    return {(a + b * ratio) / divisor * scale, (b - a * ratio) / divisor * scale};
  }
  const double ratio = c / d, divisor = c * ratio + d;
  return {(a * ratio + b) / divisor * scale, (b * ratio - a) / divisor * scale};
}

template <class T>
NDOPS_HOST_DEVICE T magnitude(complex<T> z) {
  const double x = z.real(), y = z.imag(), square = x * x + y * y;
  // The squares of floats fit a double. hypot is slower, but knows that an infinity beats a NaN.
  return static_cast<T>(sizeof(T) == 4 && square == square ? std::sqrt(square) : std::hypot(x, y));
}

template <ComplexOp Op, class T, class B>
NDOPS_HOST_DEVICE auto result_of(complex<T> a, B b) {
  if constexpr (std::integral<B>)
    return (a.imag() == 0 && compare_exactly(a.real(), b) == Ordering::equal) == (Op == ComplexOp::equal);
  else if constexpr (Op == ComplexOp::equal || Op == ComplexOp::not_equal) return (a == b) == (Op == ComplexOp::equal);
  else if constexpr (Op == ComplexOp::add) return a + b;
  else if constexpr (Op == ComplexOp::subtract) return a - b;
  else if constexpr (Op == ComplexOp::multiply)  // std::complex's own would recover infinities, which NumPy's does not
    return complex<T>(a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real());
  else if constexpr (Op == ComplexOp::divide) return complex<T>(quotient(complex<double>(a), complex<double>(b)));
  else if constexpr (Op == ComplexOp::negative) return complex<T>(-a.real(), -a.imag());
  else if constexpr (Op == ComplexOp::conj) return complex<T>(a.real(), -a.imag());
  else if constexpr (Op == ComplexOp::abs) return magnitude(a);
  else if constexpr (Op == ComplexOp::exp) return library::exp(a);
  else return library::sqrt(a);
}

/// An input's elements, or its only one by value.
template <class T>
struct Source {
  explicit Source(const Operand& x) : elements(x.on_host ? nullptr : x.as<const T>()) {
    if (x.on_host) std::memcpy(static_cast<void*>(&only), x.data, sizeof(T));
  }
  NDOPS_HOST_DEVICE T operator[](std::int64_t at) const { return elements != nullptr ? elements[at] : only; }

  const T* elements;
  T only{};
};

template <ComplexOp Op, class T, class B>
struct Applying {
  NDOPS_HOST_DEVICE void operator()(const Offsets<3>& at, std::int64_t /*number*/) const {
    const auto result = result_of<Op>(a[at[1]], b[at[2]]);
    static_cast<std::remove_const_t<decltype(result)>*>(out)[at[0]] = result;
  }

  void* out;
  Source<complex<T>> a;
  Source<B> b;
};

template <ComplexOp Op, class Backend>
void apply_as(Backend launch, const Operand& out, const Operand& a, const Operand& b) {
  const auto run = [&]<class T, class B>(T, B) {
    visit_all(launch, loop_over(out.layout, a.layout, b.layout).in_memory_order(0),
              Applying<Op, T, B>{out.data, Source<complex<T>>(a), Source<B>(b)});
  };
  if constexpr (Op == ComplexOp::equal || Op == ComplexOp::not_equal) {
    if (b.dtype == DType::int64) return run(double(), std::int64_t());
    if (b.dtype == DType::uint64) return run(double(), std::uint64_t());
  }
  if (a.dtype == DType::complex64) run(float(), complex<float>());
  else run(double(), complex<double>());
}

template <class Backend>
void apply(Backend launch, ComplexOp op, const Operand& out, const Operand& a, const Operand& b) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    constexpr std::array kForms{apply_as<static_cast<ComplexOp>(I), Backend>...};
    kForms[static_cast<std::size_t>(op)](launch, out, a, b);
  }(std::make_index_sequence<static_cast<std::size_t>(ComplexOp::sqrt) + 1>());
}

}  // namespace ndops::detail::complex_numbers
