#pragma once

#include <filesystem>
#include <ndops/ndarray.hpp>

namespace ndops {

/// Reads a .npy file of any version, byte order and memory order. Throws FileError if it is damaged.
NDArray load_npy(const std::filesystem::path& path);

/// Writes a .npy file. If that fails, a file already at `path` is left as it was.
void save_npy(const std::filesystem::path& path, const NDArray& array);

}  // namespace ndops
