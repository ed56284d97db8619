#pragma once

#include <ndops/dtype.hpp>
#include <string>

namespace NDOPS_API ndops {

/// A C++ number, held exactly as a bool, an int64, a uint64 or a float64.
class Scalar {
 public:
  /// From any C++ number.
  template <RealElement T>
  Scalar(T value) {
    if constexpr (Floating<T>) {
      floating_ = static_cast<double>(value);
    } else {
      dtype_ = std::same_as<T, bool> ? DType::boolean : std::is_signed_v<T> ? DType::int64 : DType::uint64;
      integer_ = static_cast<std::uint64_t>(+value);
    }
  }

  /// The dtype in which it is held.
  DType dtype() const { return dtype_; }
  /// False for an integer outside the range of an integer dtype.
  bool fits(DType dtype) const;

  /// Calls `f` with the value in its own type.
  template <class F>
  auto visit(F f) const {
    if (dtype_ == DType::boolean) return f(integer_ != 0);
    if (dtype_ == DType::int64) return f(static_cast<std::int64_t>(integer_));
    if (dtype_ == DType::uint64) return f(integer_);
    return f(floating_);
  }

 private:
  DType dtype_ = DType::float64;
  std::uint64_t integer_ = 0;
  double floating_ = 0;
};

/// The number as text.
std::string to_string(const Scalar& scalar);

}  // namespace NDOPS_API ndops
