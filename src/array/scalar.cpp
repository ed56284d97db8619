#include <ndops/scalar.hpp>

#include "shape/fail.hpp"

namespace ndops {

using namespace detail;

bool Scalar::fits(DType dtype) const {
  if (!is_integer(dtype_) || !is_integer(dtype)) return true;
  const int value_bits = 8 * size_of(dtype) - (is_signed_integer(dtype) ? 1 : 0);
  const bool negative = dtype_ == DType::int64 && static_cast<std::int64_t>(integer_) < 0;
  if (negative && !is_signed_integer(dtype)) return false;
  return static_cast<int>(std::bit_width(negative ? ~integer_ : integer_)) <= value_bits;
}

std::string to_string(const Scalar& scalar) {
  return scalar.visit([](auto value) { return text("{}", value); });
}

}  // namespace ndops
