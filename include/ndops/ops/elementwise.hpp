// Broadcasting arithmetic, comparisons and maths. `ndops describe OP` explains each.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

namespace detail {

struct ErasedOp;
const ErasedOp& find_op(std::string_view name);
NDArray run_elementwise(const ErasedOp& op, Arguments inputs, const Call& call);

template <std::size_t Size>
struct OpName {
  constexpr OpName(const char (&name)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) text[i] = name[i];
  }
  char text[Size]{};
};

/// Only the first call looks the op up.
template <OpName Name>
NDArray call_elementwise(Arguments inputs, const Call& call) {
  static const ErasedOp& op = find_op(Name.text);
  return run_elementwise(op, inputs, call);
}

}  // namespace detail

inline NDArray add(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"add">({a, b}, call);
}
inline NDArray subtract(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"subtract">({a, b}, call);
}
inline NDArray multiply(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"multiply">({a, b}, call);
}
inline NDArray divide(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"divide">({a, b}, call);
}
inline NDArray floor_divide(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"floor_divide">({a, b}, call);
}
inline NDArray remainder(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"remainder">({a, b}, call);
}
inline NDArray pow(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"pow">({a, b}, call);
}
inline NDArray maximum(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"maximum">({a, b}, call);
}
inline NDArray minimum(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"minimum">({a, b}, call);
}
inline NDArray atan2(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"atan2">({a, b}, call);
}
inline NDArray equal(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"equal">({a, b}, call);
}
inline NDArray not_equal(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"not_equal">({a, b}, call);
}
inline NDArray less(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"less">({a, b}, call);
}
inline NDArray less_equal(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"less_equal">({a, b}, call);
}
inline NDArray greater(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"greater">({a, b}, call);
}
inline NDArray greater_equal(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"greater_equal">({a, b}, call);
}
inline NDArray logical_and(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"logical_and">({a, b}, call);
}
inline NDArray logical_or(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"logical_or">({a, b}, call);
}
inline NDArray logical_xor(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"logical_xor">({a, b}, call);
}
inline NDArray bitwise_and(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"bitwise_and">({a, b}, call);
}
inline NDArray bitwise_or(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"bitwise_or">({a, b}, call);
}
inline NDArray bitwise_xor(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"bitwise_xor">({a, b}, call);
}
inline NDArray bitwise_left_shift(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"bitwise_left_shift">({a, b}, call);
}
inline NDArray bitwise_right_shift(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"bitwise_right_shift">({a, b}, call);
}

inline NDArray abs(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"abs">({x}, call);
}
inline NDArray negative(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"negative">({x}, call);
}
inline NDArray sign(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"sign">({x}, call);
}
inline NDArray square(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"square">({x}, call);
}
inline NDArray sqrt(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"sqrt">({x}, call);
}
inline NDArray rsqrt(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"rsqrt">({x}, call);
}
inline NDArray reciprocal(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"reciprocal">({x}, call);
}
inline NDArray exp(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"exp">({x}, call);
}
inline NDArray expm1(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"expm1">({x}, call);
}
inline NDArray log(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"log">({x}, call);
}
inline NDArray log1p(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"log1p">({x}, call);
}
inline NDArray log2(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"log2">({x}, call);
}
inline NDArray log10(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"log10">({x}, call);
}
inline NDArray sin(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"sin">({x}, call);
}
inline NDArray cos(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"cos">({x}, call);
}
inline NDArray tan(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"tan">({x}, call);
}
inline NDArray asin(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"asin">({x}, call);
}
inline NDArray acos(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"acos">({x}, call);
}
inline NDArray atan(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"atan">({x}, call);
}
inline NDArray sinh(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"sinh">({x}, call);
}
inline NDArray cosh(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"cosh">({x}, call);
}
inline NDArray tanh(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"tanh">({x}, call);
}
inline NDArray asinh(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"asinh">({x}, call);
}
inline NDArray acosh(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"acosh">({x}, call);
}
inline NDArray atanh(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"atanh">({x}, call);
}
inline NDArray erf(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"erf">({x}, call);
}
inline NDArray floor(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"floor">({x}, call);
}
inline NDArray ceil(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"ceil">({x}, call);
}
inline NDArray round(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"round">({x}, call);
}
inline NDArray trunc(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"trunc">({x}, call);
}
inline NDArray isnan(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"isnan">({x}, call);
}
inline NDArray isinf(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"isinf">({x}, call);
}
inline NDArray isfinite(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"isfinite">({x}, call);
}
inline NDArray logical_not(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"logical_not">({x}, call);
}
inline NDArray bitwise_invert(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"bitwise_invert">({x}, call);
}
inline NDArray sigmoid(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"sigmoid">({x}, call);
}
inline NDArray relu(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"relu">({x}, call);
}
inline NDArray gelu(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"gelu">({x}, call);
}

inline NDArray where(Argument condition, Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"where">({condition, a, b}, call);
}
inline NDArray clip(Argument x, Argument low, Argument high, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"clip">({x, low, high}, call);
}

}  // namespace NDOPS_API ndops
