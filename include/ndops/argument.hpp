#pragma once

#include <ndops/ndarray.hpp>
#include <optional>

namespace NDOPS_API ndops {

/// One input of an op: an array, a C++ number, or nothing, which leaves an optional input out.
///
/// Numbers are weakly typed, as in NumPy 2: `float16_array * 2.0` is float16. An Argument only refers to its array, so
/// the array must outlive it.
class Argument {
 public:
  Argument() = default;
  /// Nothing, for an optional input.
  Argument(std::nullopt_t /*nothing*/) {}
  /// An array.
  Argument(const NDArray& array) : array_(&array) {}
  /// An array, or nothing.
  Argument(const std::optional<NDArray>& array) : array_(array ? &*array : nullptr) {}
  /// A number.
  Argument(Scalar number) : number_(number) {}
  template <RealElement T>
  Argument(T number) : number_(number) {}

  /// Null unless it is an array.
  const NDArray* array() const { return array_; }
  /// Null unless it is a number.
  const Scalar* number() const { return number_ ? &*number_ : nullptr; }
  /// Whether it is an array or a number.
  bool is_given() const { return array_ != nullptr || number_.has_value(); }

 private:
  const NDArray* array_ = nullptr;
  std::optional<Scalar> number_;
};

/// A call's inputs: a braced list such as `{x, 2, std::nullopt}`, or a vector of arrays or of Arguments. It only refers
/// to them, so it is for parameters and not for variables.
class Arguments {
 public:
  Arguments() = default;
  /// Refers to a list of arguments, or of arrays, which must outlive it.
  Arguments(std::initializer_list<Argument> list) : Arguments(list.begin(), list.size()) {}
  Arguments(std::span<const Argument> list);
  Arguments(const std::vector<Argument>& list);
  Arguments(std::span<const NDArray> arrays);
  Arguments(const std::vector<NDArray>& arrays);

  /// How many there are, counting those that are left out.
  std::size_t size() const { return size_; }
  /// Input `i` if it is an array, else null.
  const NDArray* array(std::size_t i) const {
    return i >= size_ ? nullptr : arguments_ != nullptr ? arguments_[i].array() : arrays_ + i;
  }
  /// Input `i` if it is a number, else null.
  const Scalar* number(std::size_t i) const {
    return i < size_ && arguments_ != nullptr ? arguments_[i].number() : nullptr;
  }

 private:
  Arguments(const Argument* first, std::size_t size) : arguments_(first), size_(size) {}

  const Argument* arguments_ = nullptr;
  const NDArray* arrays_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace NDOPS_API ndops
