// Fills an op's options struct from the attributes of a call by name.
#include <algorithm>
#include <ndops/op.hpp>

#include "shape/fail.hpp"
#include "shape/suggest.hpp"
#include "src/registry/registry.hpp"

namespace ndops::detail {

// clang-format off
template <> const char* OptionType<bool>::name() { return "true or false"; }
template <> const char* OptionType<std::int64_t>::name() { return "an int64"; }
template <> const char* OptionType<Scalar>::name() { return "a number"; }
template <> const char* OptionType<double>::name() { return "a number"; }
template <> const char* OptionType<std::string>::name() { return "text"; }
template <> const char* OptionType<std::vector<double>>::name() { return "a list of numbers"; }
template <> const char* OptionType<DType>::name() { return "a dtype"; }
template <> const char* OptionType<Order>::name() { return "C or F"; }
template <> const char* OptionType<Dims>::name() { return "a list of up to 16 integers"; }
template <> const char* OptionType<Attribute::List>::name() { return "a list of integers"; }
template <> const char* OptionType<Axes>::name() { return "a list of axes, or all"; }
// clang-format on

template <>
std::optional<Scalar> OptionType<Scalar>::from(const Attribute& attribute) {
  return attribute.number() != nullptr ? std::optional(*attribute.number()) : std::nullopt;
}

template <>
std::optional<bool> OptionType<bool>::from(const Attribute& attribute) {
  const Scalar* number = attribute.number();
  if (number == nullptr || number->dtype() != DType::boolean) return std::nullopt;
  return number->visit([](auto value) { return value != 0; });
}

template <>
std::optional<std::int64_t> OptionType<std::int64_t>::from(const Attribute& attribute) {
  const Scalar* number = attribute.number();
  if (number == nullptr || !is_integer(number->dtype()) || !number->fits(DType::int64)) return std::nullopt;
  return number->visit([](auto value) { return static_cast<std::int64_t>(value); });
}

template <>
std::optional<double> OptionType<double>::from(const Attribute& attribute) {
  const Scalar* number = attribute.number();
  if (number == nullptr || number->dtype() == DType::boolean) return std::nullopt;
  return number->visit([](auto value) { return static_cast<double>(value); });
}

template <>
std::optional<std::vector<double>> OptionType<std::vector<double>>::from(const Attribute& attribute) {
  if (const auto only = OptionType<double>::from(attribute)) return std::vector{*only};
  if (const Attribute::List* integers = attribute.list())
    return std::vector<double>(integers->begin(), integers->end());
  return attribute.floats() != nullptr ? std::optional(*attribute.floats()) : std::nullopt;
}

template <>
std::optional<std::string> OptionType<std::string>::from(const Attribute& attribute) {
  return attribute.spelling() != nullptr ? std::optional(*attribute.spelling()) : std::nullopt;
}

template <>
std::optional<DType> OptionType<DType>::from(const Attribute& attribute) {
  for (const DType dtype : kDTypes) {
    if (attribute.word() != nullptr && *attribute.word() == to_string(dtype)) return dtype;
  }
  return std::nullopt;
}

template <>
std::optional<Order> OptionType<Order>::from(const Attribute& attribute) {
  const std::string word = attribute.word() != nullptr ? *attribute.word() : "";
  if (word == "C" || word == "c") return Order::C;
  if (word == "F" || word == "f") return Order::F;
  return std::nullopt;
}

template <>
std::optional<Attribute::List> OptionType<Attribute::List>::from(const Attribute& attribute) {
  if (const auto only = OptionType<std::int64_t>::from(attribute)) return Attribute::List{*only};
  return attribute.list() != nullptr ? std::optional(*attribute.list()) : std::nullopt;
}

template <>
std::optional<Dims> OptionType<Dims>::from(const Attribute& attribute) {
  const auto list = OptionType<Attribute::List>::from(attribute);
  return list && list->size() <= kMaxRank ? std::optional(Dims(*list)) : std::nullopt;
}

template <>
std::optional<Axes> OptionType<Axes>::from(const Attribute& attribute) {
  if (attribute.word() != nullptr && *attribute.word() == "all") return Axes::all();
  return OptionType<Dims>::from(attribute);
}

namespace {

const ErasedOption& find_option(const ErasedOp& op, std::string_view name) {
  for (const ErasedOption& option : op.options) {
    if (option.info.name == name) return option;
  }
  std::vector<std::string_view> known;
  known.reserve(op.options.size());
  for (const ErasedOption& option : op.options) known.emplace_back(option.info.name);
  std::string hint = did_you_mean(name, known);
  if (hint.empty()) hint = "; it takes " + (known.empty() ? "none" : joined(known));
  fail<ArgumentError>("unknown attribute '{}'{}", name, hint);
}

/// The attribute with enough of its type to show why it was refused.
std::string shown(const Attribute& attribute) {
  if (attribute.word() != nullptr) return text("'{}'", *attribute.word());
  const bool floating = attribute.number() != nullptr && is_floating(attribute.number()->dtype());
  return (floating ? "the float " : "") + to_string(attribute);
}

}  // namespace

std::string expected_value(const OptionInfo& option) {
  return option.choices.empty() ? option.type : text("one of {}", joined(option.choices));
}

void set_options(const ErasedOp& op, const Attributes& attributes, void* options) try {
  for (const auto& [name, value] : attributes) {
    const ErasedOption& option = find_option(op, name);
    if (std::ranges::count(attributes, name, &NamedAttribute::name) > 1) {
      fail<ArgumentError>("'{}' must be given once, got it more often", name);
    }
    if (!option.set(options, value)) {
      fail<ArgumentError>("'{}' must be {}, got {}", name, expected_value(option.info), shown(value));
    }
  }
} catch (Error& error) {
  error.set_op(op.info.name);
  throw;
}

}  // namespace ndops::detail
