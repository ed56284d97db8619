// Every elementwise op. The three lists compile in separate files.
#pragma once

#include <variant>

#include "ops/elementwise/arithmetic.hpp"
#include "ops/elementwise/logic.hpp"
#include "ops/elementwise/maths.hpp"

namespace ndops::elementwise {

using Arithmetic = std::variant<Add, Subtract, Multiply, Divide, FloorDivide, Remainder, Pow, Maximum, Minimum, Abs,
                                Negative, Sign, Square, Relu, Clip>;

using Logic = std::variant<Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, LogicalAnd, LogicalOr, LogicalXor,
                           LogicalNot, BitwiseAnd, BitwiseOr, BitwiseXor, BitwiseInvert, BitwiseLeftShift,
                           BitwiseRightShift, Isnan, Isinf, Isfinite, Where>;

using Maths =
    std::variant<Sqrt, Rsqrt, Reciprocal, Exp, Expm1, Log, Log1p, Log2, Log10, Sin, Cos, Tan, Asin, Acos, Atan, Atan2,
                 Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Erf, Floor, Ceil, Round, Trunc, Sigmoid, Gelu>;

}  // namespace ndops::elementwise
