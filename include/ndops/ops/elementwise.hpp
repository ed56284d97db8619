// Broadcasting arithmetic, comparisons and maths. `ndops describe OP` explains each.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

namespace detail {

struct ErasedOp;
const ErasedOp& find_op(std::string_view name);  // NOLINT(readability-redundant-declaration)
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

/// a + b. Integers wrap.
/// The inputs broadcast, and the result has their promoted dtype. NumPy's `add`.
inline NDArray add(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"add">({a, b}, call);
}
/// a - b. Integers wrap.
/// The inputs broadcast, and the result has their promoted dtype. NumPy's `subtract`.
inline NDArray subtract(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"subtract">({a, b}, call);
}
/// a * b. Integers wrap.
/// The inputs broadcast, and the result has their promoted dtype. NumPy's `multiply`.
inline NDArray multiply(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"multiply">({a, b}, call);
}
/// a / b. Integers give float64.
/// The inputs broadcast. The result has their promoted dtype if that is a float, else float64. NumPy's `divide`.
inline NDArray divide(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"divide">({a, b}, call);
}
/// a / b, rounded down. Dividing by an integer 0 gives 0.
/// The inputs broadcast, and the result has their promoted dtype. NumPy's `floor_divide`.
inline NDArray floor_divide(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"floor_divide">({a, b}, call);
}
/// What floor_divide leaves, with the sign of b. An integer 0 gives 0.
/// The inputs broadcast, and the result has their promoted dtype. NumPy's `remainder`.
inline NDArray remainder(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"remainder">({a, b}, call);
}
/// a to the power b. Integers wrap, and their negative powers are truncated.
/// The inputs broadcast, and the result has their promoted dtype. NumPy's `pow`.
inline NDArray pow(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"pow">({a, b}, call);
}
/// The larger of a and b. NaN propagates.
/// The inputs broadcast, and the result has their promoted dtype. NumPy's `maximum`.
inline NDArray maximum(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"maximum">({a, b}, call);
}
/// The smaller of a and b. NaN propagates.
/// The inputs broadcast, and the result has their promoted dtype. NumPy's `minimum`.
inline NDArray minimum(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"minimum">({a, b}, call);
}
/// The angle of the point (b, a).
/// The inputs broadcast. The result has their promoted dtype if that is a float, else float64. NumPy's `atan2`.
inline NDArray atan2(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"atan2">({a, b}, call);
}
/// a == b.
/// The inputs broadcast, and are compared by exact value. The result is bool. NumPy's `equal`.
inline NDArray equal(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"equal">({a, b}, call);
}
/// a != b.
/// The inputs broadcast, and are compared by exact value. The result is bool. NumPy's `not_equal`.
inline NDArray not_equal(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"not_equal">({a, b}, call);
}
/// a < b.
/// The inputs broadcast, and are compared by exact value. The result is bool. NumPy's `less`.
inline NDArray less(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"less">({a, b}, call);
}
/// a <= b.
/// The inputs broadcast, and are compared by exact value. The result is bool. NumPy's `less_equal`.
inline NDArray less_equal(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"less_equal">({a, b}, call);
}
/// a > b.
/// The inputs broadcast, and are compared by exact value. The result is bool. NumPy's `greater`.
inline NDArray greater(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"greater">({a, b}, call);
}
/// a >= b.
/// The inputs broadcast, and are compared by exact value. The result is bool. NumPy's `greater_equal`.
inline NDArray greater_equal(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"greater_equal">({a, b}, call);
}
/// Whether both are nonzero.
/// The inputs broadcast, and the result is bool. NumPy's `logical_and`.
inline NDArray logical_and(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"logical_and">({a, b}, call);
}
/// Whether either is nonzero.
/// The inputs broadcast, and the result is bool. NumPy's `logical_or`.
inline NDArray logical_or(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"logical_or">({a, b}, call);
}
/// Whether just one is nonzero.
/// The inputs broadcast, and the result is bool. NumPy's `logical_xor`.
inline NDArray logical_xor(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"logical_xor">({a, b}, call);
}
/// a & b.
/// The inputs broadcast, and the result has their promoted dtype. NumPy's `bitwise_and`.
inline NDArray bitwise_and(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"bitwise_and">({a, b}, call);
}
/// a | b.
/// The inputs broadcast, and the result has their promoted dtype. NumPy's `bitwise_or`.
inline NDArray bitwise_or(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"bitwise_or">({a, b}, call);
}
/// a ^ b.
/// The inputs broadcast, and the result has their promoted dtype. NumPy's `bitwise_xor`.
inline NDArray bitwise_xor(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"bitwise_xor">({a, b}, call);
}
/// a << b. A shift that is negative or too long leaves no bits.
/// The inputs broadcast, and the result has their promoted dtype. NumPy's `bitwise_left_shift`.
inline NDArray bitwise_left_shift(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"bitwise_left_shift">({a, b}, call);
}
/// a >> b. A shift that is negative or too long leaves the sign.
/// The inputs broadcast, and the result has their promoted dtype. NumPy's `bitwise_right_shift`.
inline NDArray bitwise_right_shift(Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"bitwise_right_shift">({a, b}, call);
}

/// The magnitude. The lowest signed integer wraps to itself.
/// The result has the shape and dtype of `x`. NumPy's `abs`.
inline NDArray abs(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"abs">({x}, call);
}
/// -x. Integers wrap.
/// The result has the shape and dtype of `x`. NumPy's `negative`.
inline NDArray negative(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"negative">({x}, call);
}
/// -1, 0 or 1. NaN propagates.
/// The result has the shape and dtype of `x`. NumPy's `sign`.
inline NDArray sign(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"sign">({x}, call);
}
/// x * x. Integers wrap.
/// The result has the shape and dtype of `x`. NumPy's `square`.
inline NDArray square(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"square">({x}, call);
}
/// The square root.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `sqrt`.
inline NDArray sqrt(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"sqrt">({x}, call);
}
/// 1 / sqrt(x).
/// The result has the shape of `x`, and its dtype if that is a float, else float64. PyTorch's `rsqrt`.
inline NDArray rsqrt(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"rsqrt">({x}, call);
}
/// 1 / x.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `reciprocal`.
inline NDArray reciprocal(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"reciprocal">({x}, call);
}
/// e to the power x.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `exp`.
inline NDArray exp(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"exp">({x}, call);
}
/// exp(x) - 1, accurate near 0.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `expm1`.
inline NDArray expm1(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"expm1">({x}, call);
}
/// The natural logarithm.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `log`.
inline NDArray log(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"log">({x}, call);
}
/// log(1 + x), accurate near 0.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `log1p`.
inline NDArray log1p(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"log1p">({x}, call);
}
/// The logarithm to base 2.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `log2`.
inline NDArray log2(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"log2">({x}, call);
}
/// The logarithm to base 10.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `log10`.
inline NDArray log10(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"log10">({x}, call);
}
/// The sine of an angle in radians.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `sin`.
inline NDArray sin(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"sin">({x}, call);
}
/// The cosine of an angle in radians.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `cos`.
inline NDArray cos(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"cos">({x}, call);
}
/// The tangent of an angle in radians.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `tan`.
inline NDArray tan(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"tan">({x}, call);
}
/// The inverse sine.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `asin`.
inline NDArray asin(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"asin">({x}, call);
}
/// The inverse cosine.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `acos`.
inline NDArray acos(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"acos">({x}, call);
}
/// The inverse tangent.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `atan`.
inline NDArray atan(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"atan">({x}, call);
}
/// The hyperbolic sine.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `sinh`.
inline NDArray sinh(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"sinh">({x}, call);
}
/// The hyperbolic cosine.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `cosh`.
inline NDArray cosh(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"cosh">({x}, call);
}
/// The hyperbolic tangent.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `tanh`.
inline NDArray tanh(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"tanh">({x}, call);
}
/// The inverse hyperbolic sine.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `asinh`.
inline NDArray asinh(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"asinh">({x}, call);
}
/// The inverse hyperbolic cosine.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `acosh`.
inline NDArray acosh(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"acosh">({x}, call);
}
/// The inverse hyperbolic tangent.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. NumPy's `atanh`.
inline NDArray atanh(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"atanh">({x}, call);
}
/// The error function.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. SciPy's `special.erf`.
inline NDArray erf(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"erf">({x}, call);
}
/// Rounds down.
/// The result has the shape and dtype of `x`. NumPy's `floor`.
inline NDArray floor(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"floor">({x}, call);
}
/// Rounds up.
/// The result has the shape and dtype of `x`. NumPy's `ceil`.
inline NDArray ceil(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"ceil">({x}, call);
}
/// Rounds to the nearest integer, and a half to the even one.
/// The result has the shape and dtype of `x`. NumPy's `round`.
inline NDArray round(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"round">({x}, call);
}
/// Rounds towards zero.
/// The result has the shape and dtype of `x`. NumPy's `trunc`.
inline NDArray trunc(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"trunc">({x}, call);
}
/// Whether x is NaN.
/// The result is bool, with the shape of `x`. NumPy's `isnan`.
inline NDArray isnan(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"isnan">({x}, call);
}
/// Whether x is an infinity.
/// The result is bool, with the shape of `x`. NumPy's `isinf`.
inline NDArray isinf(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"isinf">({x}, call);
}
/// Whether x is neither infinite nor NaN.
/// The result is bool, with the shape of `x`. NumPy's `isfinite`.
inline NDArray isfinite(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"isfinite">({x}, call);
}
/// Whether x is zero.
/// The result is bool, with the shape of `x`. NumPy's `logical_not`.
inline NDArray logical_not(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"logical_not">({x}, call);
}
/// ~x; for bool, its opposite.
/// The result has the shape and dtype of `x`. NumPy's `bitwise_invert`.
inline NDArray bitwise_invert(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"bitwise_invert">({x}, call);
}
/// 1 / (1 + exp(-x)).
/// The result has the shape of `x`, and its dtype if that is a float, else float64. SciPy's `special.expit`.
inline NDArray sigmoid(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"sigmoid">({x}, call);
}
/// maximum(x, 0). NaN propagates.
/// The result has the shape and dtype of `x`. PyTorch's `relu`.
inline NDArray relu(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"relu">({x}, call);
}

struct GeluOptions {
  /// Takes the tanh form, as GPT-2 does, and not the erf form.
  bool approximate = false;
};
/// x times the normal distribution function of x.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. PyTorch's `gelu`.
NDArray gelu(Argument x, const GeluOptions& options = {}, const Call& call = {});
/// x times the sigmoid of x.
/// The result has the shape of `x`, and its dtype if that is a float, else float64. PyTorch's `silu`.
inline NDArray silu(Argument x, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"silu">({x}, call);
}

/// a where the condition is nonzero, and b elsewhere.
/// The inputs broadcast, and the result has the promoted dtype of `a` and `b`. NumPy's `where`.
inline NDArray where(Argument condition, Argument a, Argument b, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"where">({condition, a, b}, call);
}
/// minimum(maximum(x, low), high). NaN propagates.
/// The inputs broadcast, and the result has their promoted dtype. NumPy's `clip`.
inline NDArray clip(Argument x, Argument low, Argument high, NoOptions = {}, const Call& call = {}) {
  return detail::call_elementwise<"clip">({x, low, high}, call);
}

}  // namespace NDOPS_API ndops
