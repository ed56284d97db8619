#pragma once

#include <ndops/ndarray.hpp>
#include <optional>
#include <vector>

namespace NDOPS_API ndops {

using Arrays = std::vector<NDArray>;

/// The last argument of every op: where its results go, and where it runs.
struct Call {
  /// An array for each output, with the result's shape and dtype and any strides. They may overlap the inputs.
  /// If there are none, the op allocates its outputs.
  Arrays out{};
  /// `Context::current()` if omitted.
  std::optional<Context> context{};
};

/// The options of an op that has none.
struct NoOptions {};

/// An option without a default: a call that omits it throws.
template <class T>
class Required {
 public:
  Required() = default;
  template <std::convertible_to<T> U>
  Required(const U& value) : value_(value) {}
  Required(std::initializer_list<std::int64_t> list)
    requires std::constructible_from<T, std::initializer_list<std::int64_t>>
      : value_(T(list)) {}

  bool has_value() const { return value_.has_value(); }
  const T& operator*() const { return value_.value(); }  // NOLINT(bugprone-unchecked-optional-access): it throws

 private:
  std::optional<T> value_;
};

}  // namespace NDOPS_API ndops
