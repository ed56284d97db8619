#pragma once

#include <memory>
#include <ndops/axes.hpp>
#include <ndops/scalar.hpp>
#include <ndops/shape_info.hpp>
#include <string>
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

  /// A number or a bool.
  template <RealElement T>
  Attribute(T number) : Attribute(Scalar(number)) {}
  Attribute(Scalar number);
  /// A list of integers.
  Attribute(std::initializer_list<std::int64_t> list);
  Attribute(List list);
  /// A template, so that a braced list of integers still picks the overload above.
  template <std::floating_point T>
  Attribute(std::initializer_list<T> list) : Attribute(std::vector<double>(list.begin(), list.end())) {}
  /// A list of floats.
  Attribute(std::vector<double> list);
  /// A shape, or other integers for each axis.
  Attribute(const Dims& list);
  /// Some axes, or "all".
  Attribute(const Axes& axes);
  /// A word, or any text.
  Attribute(const char* word);
  Attribute(std::string word);
  /// An enum that lists its names, as its name.
  template <NamedEnum Enum>
  Attribute(Enum value) : Attribute(std::string(option_names(value).at(static_cast<std::size_t>(value)))) {}
  /// A dtype, as its name.
  Attribute(DType dtype);
  /// "C" or "F".
  Attribute(Order order);
  /// Copies share the value, which never changes. A move copies too, so no attribute is left without one.
  Attribute(const Attribute&) = default;
  Attribute& operator=(const Attribute&) = default;
  ~Attribute() = default;

  /// Reads the text that follows `name=` on a command line: `true`, `-3`, `1e-4`, `0,2`, `0.5,0.9`, nothing, or a word.
  static Attribute parse(std::string_view text);

  /// Null unless it is a number.
  const Scalar* number() const;
  /// Null unless it is a list of integers.
  const List* list() const;
  /// Null unless it is a list of floats.
  const std::vector<double>* floats() const;
  /// Null unless it is text.
  const std::string* word() const;
  /// The word, or the text that `parse` read, which a string option takes as it is; else null.
  const std::string* spelling() const;

 private:
  // The variant is defined out of line, because it would slow the compiling of every file that includes ndops.
  struct Value;
  explicit Attribute(std::shared_ptr<const Value> value);

  std::shared_ptr<const Value> value_;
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
