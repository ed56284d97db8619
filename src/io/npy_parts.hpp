// A .npy file that several processes read or write, each a range of axis 0.
#pragma once

#include <functional>
#include <ndops/ndarray.hpp>

#include "src/io/atomic_file.hpp"
#include "src/io/npy.hpp"

namespace NDOPS_API ndops {
namespace detail {

/// Throws FileError for a pipe, a device or an open descriptor, whose bytes cannot be reached by several processes.
void check_is_no_stream(const std::filesystem::path& path);

/// The slices from the first position that `choose` gives up to the second. It is told how many the file has.
NDArray read_npy_part(const std::filesystem::path& path,
                      const std::function<std::pair<std::int64_t, std::int64_t>(std::int64_t length)>& choose);

/// Writes elements in C order at a byte offset of an AtomicFile's draft, and flushes them. Errors name `path`.
void write_npy_part(const std::filesystem::path& path, const std::filesystem::path& draft, std::uint64_t offset,
                    const NDArray& part);

}  // namespace detail
}  // namespace NDOPS_API ndops
