// Throws formatted errors. Not for .cu files: fmt does not compile under nvcc.
#pragma once

#include <fmt/base.h>

#include <functional>
#include <ndops/dims.hpp>
#include <ndops/dtype.hpp>
#include <ndops/error.hpp>

namespace ndops::detail {

/// Out of line, so that fmt's machinery is compiled once.
std::string format_message(fmt::string_view pattern, fmt::format_args arguments);

/// An argument as fmt takes it. A formatter of our own would need all of fmt/format.h in every file.
template <class T>
decltype(auto) formattable(const T& value) {
  if constexpr (std::same_as<T, Dims> || std::same_as<T, DType>) return to_string(value);
  else return value;
}

template <class... Args>
using Pattern = fmt::format_string<decltype(formattable(std::declval<const Args&>()))...>;

template <class... Args>
std::string text(Pattern<Args...> pattern, const Args&... arguments) {
  const auto format = [&](const auto&... values) {
    return format_message(pattern.get(), fmt::make_format_args(values...));
  };
  return format(formattable(arguments)...);
}

template <class ErrorType, class... Args>
[[noreturn]] void fail(Pattern<Args...> pattern, const Args&... arguments) {
  throw ErrorType(text(pattern, arguments...));
}

std::string join_texts(std::span<const std::string> texts);

/// The items as text, with commas between them.
template <class Items, class ToText = std::identity>
std::string joined(const Items& items, ToText to_text = {}) {
  std::vector<std::string> texts;
  texts.reserve(std::size(items));
  for (const auto& item : items) texts.push_back(text("{}", to_text(item)));
  return join_texts(texts);
}

}  // namespace ndops::detail
