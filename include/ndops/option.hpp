// Describes the members of an op's options struct. For authors of ops.
#pragma once

#include <functional>
#include <ndops/registry.hpp>

namespace NDOPS_API ndops {

namespace detail {

/// For each type that an option may have: its name in messages, and its value if an attribute holds one.
template <class T>
struct OptionType {
  static const char* name();
  static std::optional<T> from(const Attribute& attribute);
};

template <class T>
struct Unwrapped {
  using type = T;
};
template <class T>
struct Unwrapped<std::optional<T>> : Unwrapped<T> {};
template <class T>
struct Unwrapped<Required<T>> : Unwrapped<T> {};

struct ErasedOption {
  OptionInfo info;
  /// False if the attribute is of the wrong type.
  std::function<bool(void* options, const Attribute&)> set;
  /// Only for a required option.
  std::function<bool(const void* options)> is_set;
};

}  // namespace detail

/// One row of an op's table of options. The member is a bool, int64_t, Scalar, DType, Order, Axes, Dims or
/// vector of int64_t, or a
/// std::optional or Required of one. Its initialiser is the default.
template <class Options>
struct Option : detail::ErasedOption {
  template <class Member>
  Option(const char* name, Member Options::* member, const char* doc) {
    using Value = typename detail::Unwrapped<Member>::type;
    info = {name, detail::OptionType<Value>::name(), doc, std::same_as<Member, Required<Value>>, {}};
    set = [member](void* options, const Attribute& attribute) {
      const std::optional<Value> value = detail::OptionType<Value>::from(attribute);
      if (value) static_cast<Options*>(options)->*member = Value(*value);
      return value.has_value();
    };
    if constexpr (std::same_as<Member, Value>) {
      info.default_value = to_string(Attribute(Options{}.*member));
    } else if constexpr (std::same_as<Member, Required<Value>>) {
      is_set = [member](const void* options) { return (static_cast<const Options*>(options)->*member).has_value(); };
    }
  }
};

}  // namespace NDOPS_API ndops
