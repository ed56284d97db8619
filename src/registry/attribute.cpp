// Attributes, and their text.
#include <charconv>
#include <ndops/attribute.hpp>
#include <optional>
#include <variant>

#include "shape/fail.hpp"

namespace ndops {

using namespace detail;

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

struct Attribute::Value {
  std::variant<Scalar, List, std::vector<double>, std::string> held;
  /// What `parse` read.
  std::optional<std::string> text{};
};

Attribute::Attribute(std::shared_ptr<const Value> value) : value_(std::move(value)) {}
Attribute::Attribute(Scalar number) : Attribute(std::make_shared<const Value>(Value{number})) {}
Attribute::Attribute(List list) : Attribute(std::make_shared<const Value>(Value{std::move(list)})) {}
Attribute::Attribute(std::vector<double> list) : Attribute(std::make_shared<const Value>(Value{std::move(list)})) {}
Attribute::Attribute(std::string word) : Attribute(std::make_shared<const Value>(Value{std::move(word)})) {}
Attribute::Attribute(std::initializer_list<std::int64_t> list) : Attribute(List(list)) {}
Attribute::Attribute(const Dims& list) : Attribute(List(list.begin(), list.end())) {}
Attribute::Attribute(const Axes& axes) : Attribute(axes.is_all() ? Attribute("all") : Attribute(axes.list())) {}
Attribute::Attribute(const char* word) : Attribute(std::string(word)) {}
Attribute::Attribute(DType dtype) : Attribute(std::string(to_string(dtype))) {}
Attribute::Attribute(Order order) : Attribute(order == Order::C ? "C" : "F") {}

const Scalar* Attribute::number() const { return std::get_if<Scalar>(&value_->held); }
const Attribute::List* Attribute::list() const { return std::get_if<List>(&value_->held); }
const std::vector<double>* Attribute::floats() const { return std::get_if<std::vector<double>>(&value_->held); }
const std::string* Attribute::word() const { return std::get_if<std::string>(&value_->held); }

const std::string* Attribute::spelling() const {
  const std::optional<std::string>& text = value_->text;
  return text ? &*text : word();
}

Attribute Attribute::parse(std::string_view text) {
  return Attribute(std::make_shared<const Value>(Value{value_of(text).value_->held, std::string(text)}));
}

NamedAttribute NamedAttribute::parse(std::string_view setting) {
  const std::size_t equals = setting.find('=');
  if (equals == std::string_view::npos) fail<ArgumentError>("an attribute must be name=value, got '{}'", setting);
  return {std::string(setting.substr(0, equals)), Attribute::parse(setting.substr(equals + 1))};
}

std::string to_string(const Attribute& attribute) {
  if (attribute.number() != nullptr) return to_string(*attribute.number());
  if (attribute.word() != nullptr) return *attribute.word();
  // With their points, so that whole numbers parse as floats again.
  if (attribute.floats() != nullptr)
    return text("[{}]", joined(*attribute.floats(), [](double x) { return text("{:#}", x); }));
  return text("[{}]", joined(*attribute.list()));
}

}  // namespace ndops
