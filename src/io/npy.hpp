// The .npy format, which .npz holds too.
#pragma once

#include "src/io/elements.hpp"

namespace ndops::detail {

NDArray read_npy(ByteSource& source);

/// Calls `use` with the two parts of an array's .npy file.
void with_npy_bytes(const NDArray& array,
                    const std::function<void(std::span<const std::byte> header, std::span<const std::byte> data)>& use);

}  // namespace ndops::detail
