// Broadcasting arithmetic, comparisons and maths. `ndops describe OP` explains each.
#pragma once

#include <ndops/array_or_scalar.hpp>
#include <ndops/call.hpp>

namespace NDOPS_API ndops {

NDArray add(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray subtract(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray multiply(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray divide(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray floor_divide(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray remainder(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray pow(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray maximum(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray minimum(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray atan2(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray equal(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray not_equal(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray less(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray less_equal(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray greater(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray greater_equal(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray logical_and(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray logical_or(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray logical_xor(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray bitwise_and(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray bitwise_or(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray bitwise_xor(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray bitwise_left_shift(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray bitwise_right_shift(ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});

NDArray abs(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray negative(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray sign(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray square(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray sqrt(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray rsqrt(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray reciprocal(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray exp(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray expm1(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray log(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray log1p(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray log2(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray log10(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray sin(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray cos(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray tan(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray asin(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray acos(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray atan(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray sinh(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray cosh(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray tanh(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray asinh(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray acosh(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray atanh(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray erf(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray floor(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray ceil(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray round(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray trunc(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray isnan(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray isinf(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray isfinite(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray logical_not(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray bitwise_invert(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray sigmoid(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray relu(const NDArray& x, NoOptions = {}, const Call& call = {});
NDArray gelu(const NDArray& x, NoOptions = {}, const Call& call = {});

NDArray where(const NDArray& condition, ArrayOrScalar a, ArrayOrScalar b, NoOptions = {}, const Call& call = {});
NDArray clip(const NDArray& x, ArrayOrScalar low, ArrayOrScalar high, NoOptions = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
