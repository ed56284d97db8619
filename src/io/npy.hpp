// The .npy format, which .npz holds too.
#pragma once

#include <ndops/launch.hpp>

#include "src/io/elements.hpp"
#include "src/io/npy_header.hpp"

namespace ndops::detail {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// These two read only the header.
NpyHeader read_npy_header(ByteSource& source);
ArrayInfo describe_npy(ByteSource& source);
NDArray read_npy(ByteSource& source);

/// All that comes before the elements. Throws DTypeError for a dtype that NumPy lacks.
NDOPS_API std::string npy_file_header(const NpyHeader& array);
/// Calls `use` with the two parts of an array's .npy file.
void with_npy_bytes(const NDArray& array,
                    const std::function<void(std::span<const std::byte> header, std::span<const std::byte> data)>& use);

}  // namespace ndops::detail
