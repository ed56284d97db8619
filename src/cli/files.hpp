// The program's files. An input's format is told by its first bytes, and an output's by its extension.
#pragma once

#include <ndops/call.hpp>
#include <ndops/io.hpp>

namespace ndops::cli {

/// The arrays in `FILE`, or the one that `FILE:NAME` names. That of a .npy is named after its file.
NamedArrays load_all(const std::string& argument, LoadOptions options);
/// The same, where there must be just one.
NDArray load_one(const std::string& argument, const LoadOptions& options);

/// Whether a file of this name holds any number of arrays.
bool is_archive(const std::filesystem::path& path);

/// Saves each array in a file of its own, or all in one archive. No file is replaced until all have been written.
void save_all(const std::vector<std::string>& paths, const std::vector<std::string>& names, const Arrays& arrays,
              bool compressed);

}  // namespace ndops::cli
