#include "shape/fail.hpp"

std::string ndops::format_message(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}
