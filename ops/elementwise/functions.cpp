// The typed calls.
#include <ndops/ops/elementwise.hpp>

#include "ops/elementwise/run.hpp"

namespace ndops {

using namespace elementwise;
using Array = const NDArray&;
using Either = ArrayOrScalar;

// clang-format off
NDArray add(Either a, Either b, NoOptions, const Call& call) { return run(Add(), {a, b}, call); }
NDArray subtract(Either a, Either b, NoOptions, const Call& call) { return run(Subtract(), {a, b}, call); }
NDArray multiply(Either a, Either b, NoOptions, const Call& call) { return run(Multiply(), {a, b}, call); }
NDArray divide(Either a, Either b, NoOptions, const Call& call) { return run(Divide(), {a, b}, call); }
NDArray floor_divide(Either a, Either b, NoOptions, const Call& call) { return run(FloorDivide(), {a, b}, call); }
NDArray remainder(Either a, Either b, NoOptions, const Call& call) { return run(Remainder(), {a, b}, call); }
NDArray pow(Either a, Either b, NoOptions, const Call& call) { return run(Pow(), {a, b}, call); }
NDArray maximum(Either a, Either b, NoOptions, const Call& call) { return run(Maximum(), {a, b}, call); }
NDArray minimum(Either a, Either b, NoOptions, const Call& call) { return run(Minimum(), {a, b}, call); }
NDArray atan2(Either a, Either b, NoOptions, const Call& call) { return run(Atan2(), {a, b}, call); }
NDArray equal(Either a, Either b, NoOptions, const Call& call) { return run(Equal(), {a, b}, call); }
NDArray not_equal(Either a, Either b, NoOptions, const Call& call) { return run(NotEqual(), {a, b}, call); }
NDArray less(Either a, Either b, NoOptions, const Call& call) { return run(Less(), {a, b}, call); }
NDArray less_equal(Either a, Either b, NoOptions, const Call& call) { return run(LessEqual(), {a, b}, call); }
NDArray greater(Either a, Either b, NoOptions, const Call& call) { return run(Greater(), {a, b}, call); }
NDArray greater_equal(Either a, Either b, NoOptions, const Call& call) { return run(GreaterEqual(), {a, b}, call); }
NDArray logical_and(Either a, Either b, NoOptions, const Call& call) { return run(LogicalAnd(), {a, b}, call); }
NDArray logical_or(Either a, Either b, NoOptions, const Call& call) { return run(LogicalOr(), {a, b}, call); }
NDArray logical_xor(Either a, Either b, NoOptions, const Call& call) { return run(LogicalXor(), {a, b}, call); }
NDArray bitwise_and(Either a, Either b, NoOptions, const Call& call) { return run(BitwiseAnd(), {a, b}, call); }
NDArray bitwise_or(Either a, Either b, NoOptions, const Call& call) { return run(BitwiseOr(), {a, b}, call); }
NDArray bitwise_xor(Either a, Either b, NoOptions, const Call& call) { return run(BitwiseXor(), {a, b}, call); }
NDArray bitwise_left_shift(Either a, Either b, NoOptions, const Call& call) { return run(BitwiseLeftShift(), {a, b}, call); }
NDArray bitwise_right_shift(Either a, Either b, NoOptions, const Call& call) { return run(BitwiseRightShift(), {a, b}, call); }

NDArray abs(Array x, NoOptions, const Call& call) { return run(Abs(), {x}, call); }
NDArray negative(Array x, NoOptions, const Call& call) { return run(Negative(), {x}, call); }
NDArray sign(Array x, NoOptions, const Call& call) { return run(Sign(), {x}, call); }
NDArray square(Array x, NoOptions, const Call& call) { return run(Square(), {x}, call); }
NDArray sqrt(Array x, NoOptions, const Call& call) { return run(Sqrt(), {x}, call); }
NDArray rsqrt(Array x, NoOptions, const Call& call) { return run(Rsqrt(), {x}, call); }
NDArray reciprocal(Array x, NoOptions, const Call& call) { return run(Reciprocal(), {x}, call); }
NDArray exp(Array x, NoOptions, const Call& call) { return run(Exp(), {x}, call); }
NDArray expm1(Array x, NoOptions, const Call& call) { return run(Expm1(), {x}, call); }
NDArray log(Array x, NoOptions, const Call& call) { return run(Log(), {x}, call); }
NDArray log1p(Array x, NoOptions, const Call& call) { return run(Log1p(), {x}, call); }
NDArray log2(Array x, NoOptions, const Call& call) { return run(Log2(), {x}, call); }
NDArray log10(Array x, NoOptions, const Call& call) { return run(Log10(), {x}, call); }
NDArray sin(Array x, NoOptions, const Call& call) { return run(Sin(), {x}, call); }
NDArray cos(Array x, NoOptions, const Call& call) { return run(Cos(), {x}, call); }
NDArray tan(Array x, NoOptions, const Call& call) { return run(Tan(), {x}, call); }
NDArray asin(Array x, NoOptions, const Call& call) { return run(Asin(), {x}, call); }
NDArray acos(Array x, NoOptions, const Call& call) { return run(Acos(), {x}, call); }
NDArray atan(Array x, NoOptions, const Call& call) { return run(Atan(), {x}, call); }
NDArray sinh(Array x, NoOptions, const Call& call) { return run(Sinh(), {x}, call); }
NDArray cosh(Array x, NoOptions, const Call& call) { return run(Cosh(), {x}, call); }
NDArray tanh(Array x, NoOptions, const Call& call) { return run(Tanh(), {x}, call); }
NDArray asinh(Array x, NoOptions, const Call& call) { return run(Asinh(), {x}, call); }
NDArray acosh(Array x, NoOptions, const Call& call) { return run(Acosh(), {x}, call); }
NDArray atanh(Array x, NoOptions, const Call& call) { return run(Atanh(), {x}, call); }
NDArray erf(Array x, NoOptions, const Call& call) { return run(Erf(), {x}, call); }
NDArray floor(Array x, NoOptions, const Call& call) { return run(Floor(), {x}, call); }
NDArray ceil(Array x, NoOptions, const Call& call) { return run(Ceil(), {x}, call); }
NDArray round(Array x, NoOptions, const Call& call) { return run(Round(), {x}, call); }
NDArray trunc(Array x, NoOptions, const Call& call) { return run(Trunc(), {x}, call); }
NDArray isnan(Array x, NoOptions, const Call& call) { return run(Isnan(), {x}, call); }
NDArray isinf(Array x, NoOptions, const Call& call) { return run(Isinf(), {x}, call); }
NDArray isfinite(Array x, NoOptions, const Call& call) { return run(Isfinite(), {x}, call); }
NDArray logical_not(Array x, NoOptions, const Call& call) { return run(LogicalNot(), {x}, call); }
NDArray bitwise_invert(Array x, NoOptions, const Call& call) { return run(BitwiseInvert(), {x}, call); }
NDArray sigmoid(Array x, NoOptions, const Call& call) { return run(Sigmoid(), {x}, call); }
NDArray relu(Array x, NoOptions, const Call& call) { return run(Relu(), {x}, call); }
NDArray gelu(Array x, NoOptions, const Call& call) { return run(Gelu(), {x}, call); }

NDArray where(Array mask, Either a, Either b, NoOptions, const Call& call) { return run(Where(), {mask, a, b}, call); }
NDArray clip(Array x, Either low, Either high, NoOptions, const Call& call) { return run(Clip(), {x, low, high}, call); }
// clang-format on

}  // namespace ndops
