// Describes the members of an op's options struct. For authors of ops.
#pragma once

#include <functional>
#include <ndops/registry.hpp>

namespace NDOPS_API ndops {

namespace detail {

template <class T, class... Types>
concept OneOf = (std::same_as<T, Types> || ...);

/// For each type that an option may have: its name in messages, and its value if an attribute holds one.
template <class T>
struct OptionType {
  static_assert(OneOf<T, bool, std::int64_t, double, Scalar, std::string, DType, Order, Axes, Dims,
                      std::vector<std::int64_t>, std::vector<double>>,
                "this type cannot be an option; see Option in <ndops/option.hpp> for those that can");
  static const char* name();
  static std::optional<T> from(const Attribute& attribute);
};

/// The words that an option of this type may be, if it must be one of a few.
template <class T>
std::vector<std::string> choices_of() {
  std::vector<std::string> words;
  if constexpr (NamedEnum<T>) {
    for (const auto& name : option_names(T{})) words.emplace_back(name);
  } else if constexpr (std::same_as<T, DType>) {
    for (const DType dtype : kDTypes) words.emplace_back(to_string(dtype));
  }
  return words;
}

template <NamedEnum Enum>
struct OptionType<Enum> {
  static const char* name() { return "one of a few words"; }
  static std::optional<Enum> from(const Attribute& attribute) {
    const auto names = option_names(Enum{});
    for (std::size_t i = 0; attribute.spelling() != nullptr && i < names.size(); ++i) {
      if (*attribute.spelling() == names[i]) return static_cast<Enum>(i);
    }
    return std::nullopt;
  }
};

template <class T>
struct Unwrapped {
  using type = T;
};
template <class T>
struct Unwrapped<std::optional<T>> : Unwrapped<T> {};
template <class T>
struct Unwrapped<Required<T>> : Unwrapped<T> {};
template <>
struct Unwrapped<StrictBool> : Unwrapped<bool> {};

struct ErasedOption {
  OptionInfo info;
  /// False if the attribute is of the wrong type.
  std::function<bool(void* options, const Attribute&)> set;
  /// Only for a required option.
  std::function<bool(const void* options)> is_set;
  /// Only for an enum, to which a caller can cast any number.
  std::function<bool(const void* options)> is_valid;
};

}  // namespace detail

/// One row of an op's table of options. The member is a bool, int64_t, double, Scalar, std::string, DType, Order, Axes,
/// Dims, a vector of int64_t or of double, or a NamedEnum; or a std::optional or Required of one. Its initialiser is
/// the default.
template <class Options>
struct Option : detail::ErasedOption {
  /// Describes one member of an options struct.
  template <class Member>
  Option(const char* name, Member Options::* member, const char* doc) {
    using Value = typename detail::Unwrapped<Member>::type;
    info = {name, detail::OptionType<Value>::name(), doc, std::same_as<Member, Required<Value>>,
            {},   detail::choices_of<Value>()};
    set = [member](void* options, const Attribute& attribute) {
      const std::optional<Value> value = detail::OptionType<Value>::from(attribute);
      if (value) static_cast<Options*>(options)->*member = Value(*value);
      return value.has_value();
    };
    if constexpr (NamedEnum<Value>) {
      is_valid = [member](const void* options) {
        const Member& given = static_cast<const Options*>(options)->*member;
        const auto is_named = [](Value value) { return static_cast<std::size_t>(value) < option_names(value).size(); };
        if constexpr (std::same_as<Member, Value>) return is_named(given);
        else return !given.has_value() || is_named(*given);
      };
    }
    if constexpr (detail::OneOf<Member, Value, StrictBool>) {
      info.default_value = to_string(Attribute(Value(Options{}.*member)));
    } else if constexpr (std::same_as<Member, Required<Value>>) {
      is_set = [member](const void* options) { return (static_cast<const Options*>(options)->*member).has_value(); };
    }
  }
};

}  // namespace NDOPS_API ndops
