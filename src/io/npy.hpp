// The .npy format, which .npz holds too.
#pragma once

#include <ndops/launch.hpp>

#include "src/io/elements.hpp"

namespace ndops::detail {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// Reads only the header.
ArrayInfo describe_npy(ByteSource& source);
NDArray read_npy(ByteSource& source);

/// Calls `use` with the two parts of an array's .npy file.
void with_npy_bytes(const NDArray& array,
                    const std::function<void(std::span<const std::byte> header, std::span<const std::byte> data)>& use);

}  // namespace ndops::detail
