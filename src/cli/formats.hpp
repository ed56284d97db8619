// What a file's name says of its format.
#pragma once

#include "src/io/array_file.hpp"

namespace ndops::cli {

using detail::Format;

/// The format that the suffix names, in any case. Any other name stands for .npy.
Format format_by_name(const std::filesystem::path& path);
/// Whether the suffix is that of a format that ndops does not write, such as .csv or .gz.
bool names_other_format(const std::filesystem::path& path);

}  // namespace ndops::cli
