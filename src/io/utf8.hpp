#pragma once

#include <string>

namespace ndops::detail {

/// Throws ArgumentError for text that other programs could not read back from a file.
void check_utf8(const std::string& given, const char* what);

}  // namespace ndops::detail
