#pragma once

#include <ndops/axes.hpp>
#include <ndops/scalar.hpp>
#include <ndops/shape_info.hpp>
#include <string>
#include <variant>
#include <vector>

namespace NDOPS_API ndops {

/// The value of one option in a call by name: a number, a list of integers, or a word such as a dtype's name.
class Attribute {
 public:
  using List = std::vector<std::int64_t>;

  template <Element T>
  Attribute(T number) : value_(Scalar(number)) {}
  Attribute(Scalar number) : value_(number) {}
  Attribute(std::initializer_list<std::int64_t> list) : value_(List(list)) {}
  Attribute(List list) : value_(std::move(list)) {}
  Attribute(const Dims& list) : value_(List(list.begin(), list.end())) {}
  Attribute(const Axes& axes) : Attribute(axes.is_all() ? Attribute("all") : Attribute(axes.list())) {}
  Attribute(const char* word) : value_(std::string(word)) {}
  Attribute(std::string word) : value_(std::move(word)) {}
  Attribute(DType dtype) : value_(std::string(to_string(dtype))) {}
  Attribute(Order order) : Attribute(order == Order::C ? "C" : "F") {}

  /// Reads the text that follows `name=` on a command line: `true`, `-3`, `1e-4`, `0,2`, nothing, or a word.
  static Attribute parse(std::string_view text);

  /// Each is null unless the attribute is of that kind.
  const Scalar* number() const { return std::get_if<Scalar>(&value_); }
  const List* list() const { return std::get_if<List>(&value_); }
  const std::string* word() const { return std::get_if<std::string>(&value_); }

 private:
  std::variant<Scalar, List, std::string> value_;
};

std::string to_string(const Attribute& attribute);

struct NamedAttribute {
  std::string name;
  Attribute value;

  /// Reads `name=value`.
  static NamedAttribute parse(std::string_view setting);
};
using Attributes = std::vector<NamedAttribute>;

}  // namespace NDOPS_API ndops
