// The one file that compiles fmt's implementation.
#define FMT_HEADER_ONLY
#include "shape/fail.hpp"

#include <fmt/ranges.h>

std::string ndops::detail::format_message(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string ndops::detail::join_texts(std::span<const std::string> texts) {
  return fmt::to_string(fmt::join(texts, ", "));
}
