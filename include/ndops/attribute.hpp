#pragma once

#include <ndops/axes.hpp>
#include <ndops/scalar.hpp>
#include <ndops/shape_info.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace NDOPS_API ndops {

/// An enum that can be an option: beside it stands a function `option_names(Enum)`, which returns an array with the
/// name of each enumerator. The enumerators count up from 0.
template <class Enum>
concept NamedEnum = std::is_enum_v<Enum> && requires(Enum value) { std::string_view(option_names(value)[0]); };

/// The value of one option in a call by name: a number, a list of numbers, or a word such as a dtype's name.
class Attribute {
 public:
  using List = std::vector<std::int64_t>;

  template <Element T>
  Attribute(T number) : value_(Scalar(number)) {}
  Attribute(Scalar number) : value_(number) {}
  Attribute(std::initializer_list<std::int64_t> list) : value_(List(list)) {}
  Attribute(List list) : value_(std::move(list)) {}
  /// A template, so that a braced list of integers still picks the overload above.
  template <std::floating_point T>
  Attribute(std::initializer_list<T> list) : value_(std::vector<double>(list.begin(), list.end())) {}
  Attribute(std::vector<double> list) : value_(std::move(list)) {}
  Attribute(const Dims& list) : value_(List(list.begin(), list.end())) {}
  Attribute(const Axes& axes) : Attribute(axes.is_all() ? Attribute("all") : Attribute(axes.list())) {}
  Attribute(const char* word) : value_(std::string(word)) {}
  Attribute(std::string word) : value_(std::move(word)) {}
  template <NamedEnum Enum>
  Attribute(Enum value) : value_(std::string(option_names(value).at(static_cast<std::size_t>(value)))) {}
  Attribute(DType dtype) : value_(std::string(to_string(dtype))) {}
  Attribute(Order order) : Attribute(order == Order::C ? "C" : "F") {}

  /// Reads the text that follows `name=` on a command line: `true`, `-3`, `1e-4`, `0,2`, `0.5,0.9`, nothing, or a word.
  static Attribute parse(std::string_view text);

  /// Each is null unless the attribute is of that kind.
  const Scalar* number() const { return std::get_if<Scalar>(&value_); }
  const List* list() const { return std::get_if<List>(&value_); }
  const std::vector<double>* floats() const { return std::get_if<std::vector<double>>(&value_); }
  const std::string* word() const { return std::get_if<std::string>(&value_); }
  /// The word, or the text that `parse` read, which a string option takes as it is; else null.
  const std::string* spelling() const { return spelling_ ? &*spelling_ : word(); }

 private:
  std::variant<Scalar, List, std::vector<double>, std::string> value_;
  std::optional<std::string> spelling_;
};

/// The text that `Attribute::parse` would read back.
std::string to_string(const Attribute& attribute);

struct NamedAttribute {
  std::string name;
  Attribute value;

  /// Reads `name=value`.
  static NamedAttribute parse(std::string_view setting);
};
using Attributes = std::vector<NamedAttribute>;

}  // namespace NDOPS_API ndops
