#pragma once

#include <ndops/argument.hpp>
#include <ndops/selection.hpp>
#include <optional>
#include <vector>

namespace NDOPS_API ndops {

using Arrays = std::vector<NDArray>;

/// The arrays that an op is to write. `x[indices]` and `x[mask]` are copies, so they do not compile here.
class Outputs : public Arrays {
  struct Writable {
    Writable(const NDArray& given) : array(given) {}
    Writable(Selection&&) = delete;
    const NDArray& array;
  };

 public:
  Outputs() = default;
  /// From arrays, in the order of the outputs.
  Outputs(Arrays arrays);
  Outputs(std::initializer_list<Writable> list);
  template <class Iterator>
    requires requires(Iterator at) { NDArray(*at); }
  Outputs(Iterator first, Iterator last) : Arrays(first, last) {}
};

/// The last argument of every op: where its results go, and where it runs.
struct Call {
  /// An array for each output, with the result's shape and dtype and any strides. They may overlap the inputs.
  /// If there are none, the op allocates its outputs.
  Outputs out{};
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
  /// Gives the option its value.
  template <std::convertible_to<T> U>
    requires(!std::integral<T> || !std::floating_point<U>)
  Required(const U& value) : value_(value) {}
  Required(std::initializer_list<std::int64_t> list)
    requires std::constructible_from<T, std::initializer_list<std::int64_t>>
      : value_(T(list)) {}
  template <std::floating_point Real>
  Required(std::initializer_list<Real> list)
    requires std::same_as<T, std::vector<double>>
      : value_(T(list.begin(), list.end())) {}

  /// Whether the option was given.
  bool has_value() const { return value_.has_value(); }
  /// Its value. The executor has checked that there is one.
  const T& operator*() const { return value_.value(); }  // NOLINT(bugprone-unchecked-optional-access): it throws

 private:
  std::optional<T> value_;
};

}  // namespace NDOPS_API ndops
