// Attributes to and from text.
#include <charconv>
#include <ndops/attribute.hpp>
#include <optional>

#include "shape/fail.hpp"

namespace ndops {
namespace {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

template <class T>
std::optional<T> whole_number(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

/// Numbers between commas, bare or in brackets as Python prints them.
template <class T>
std::optional<std::vector<T>> list_of(std::string_view text) {
  if ((text.starts_with('[') && text.ends_with(']')) || (text.starts_with('(') && text.ends_with(')'))) {
    text = text.substr(1, text.size() - 2);
  }
  std::vector<T> list;
  while (!trimmed(text).empty()) {
    const std::size_t comma = std::min(text.find(','), text.size());
    const auto item = whole_number<T>(text.substr(0, comma));
    if (!item) return std::nullopt;
    list.push_back(*item);
    text.remove_prefix(std::min(comma + 1, text.size()));
  }
  return list;
}

Attribute value_of(std::string_view text) {
  text = trimmed(text);
  if (text == "true" || text == "True") return true;
  if (text == "false" || text == "False") return false;
  if (const auto value = whole_number<std::int64_t>(text)) return *value;
  if (const auto value = whole_number<std::uint64_t>(text)) return *value;
  if (const auto value = whole_number<double>(text)) return *value;
  if (const auto list = list_of<std::int64_t>(text)) return *list;
  if (const auto list = list_of<double>(text)) return *list;
  return std::string(text);
}

}  // namespace

Attribute Attribute::parse(std::string_view text) {
  Attribute attribute = value_of(text);
  attribute.spelling_ = text;
  return attribute;
}

NamedAttribute NamedAttribute::parse(std::string_view setting) {
  const std::size_t equals = setting.find('=');
  if (equals == std::string_view::npos) fail<ArgumentError>("an attribute must be name=value, got '{}'", setting);
  return {std::string(setting.substr(0, equals)), Attribute::parse(setting.substr(equals + 1))};
}

std::string to_string(const Attribute& attribute) {
  if (attribute.number() != nullptr) return to_string(*attribute.number());
  if (attribute.word() != nullptr) return *attribute.word();
  if (attribute.floats() != nullptr) return text("[{}]", joined(*attribute.floats()));
  return text("[{}]", joined(*attribute.list()));
}

}  // namespace ndops
