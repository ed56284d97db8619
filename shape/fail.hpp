// Throws formatted errors. Not for .cu files: fmt does not compile under nvcc.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <ndops/dims.hpp>
#include <ndops/dtype.hpp>
#include <ndops/error.hpp>

namespace ndops {

inline std::string format_as(const Dims& dims) { return to_string(dims); }
inline std::string_view format_as(DType dtype) { return to_string(dtype); }

}  // namespace ndops

namespace ndops::detail {

/// Out of line, so that fmt's machinery is compiled once.
std::string format_message(fmt::string_view pattern, fmt::format_args arguments);

template <class... Args>
std::string text(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  return format_message(pattern.get(), fmt::make_format_args(arguments...));
}

template <class ErrorType, class... Args>
[[noreturn]] void fail(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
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
