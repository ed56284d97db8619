// Files of arrays. A load throws FileError if the file is damaged. A save that fails leaves the old file as it was.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <ndops/named_arrays.hpp>

namespace NDOPS_API ndops {

using Metadata = std::map<std::string, std::string>;

struct LoadOptions {
  /// The arrays to take from a file that holds several; by default all.
  std::vector<std::string> names{};
  /// A .npz whose arrays are larger than this, and than the file, is refused before any is inflated.
  std::uint64_t max_inflated_bytes = std::uint64_t{16} << 30;
  /// Called as the file's bytes are read. What it throws ends the load.
  std::function<void(std::uint64_t done, std::uint64_t total)> progress{};
};

/// Takes any version, byte order and memory order.
NDArray load_npy(const std::filesystem::path& path, const LoadOptions& options = {});
/// Writes version 1.0. Throws DTypeError for bfloat16 and the float8 dtypes, which NumPy lacks.
void save_npy(const std::filesystem::path& path, const NDArray& array);

struct SaveNpzOptions {
  bool compressed = false;
};
/// NumPy's `load`, of an archive. A member is an array if its name ends in .npy, or its first bytes say so.
NamedArrays load_npz(const std::filesystem::path& path, const LoadOptions& options = {});
/// NumPy's `savez`, or `savez_compressed`.
void save_npz(const std::filesystem::path& path, const NamedArrays& arrays, const SaveNpzOptions& options = {});

struct SaveSafetensorsOptions {
  Metadata metadata{};
};
/// The arrays of a safetensors file.
NamedArrays load_safetensors(const std::filesystem::path& path, const LoadOptions& options = {});
/// Its `__metadata__`, without reading any array.
Metadata load_safetensors_metadata(const std::filesystem::path& path);
/// Writes the arrays aligned, so that readers can map the file.
void save_safetensors(const std::filesystem::path& path, const NamedArrays& arrays,
                      const SaveSafetensorsOptions& options = {});

}  // namespace NDOPS_API ndops
