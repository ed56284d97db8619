#pragma once

#include <ndops/ndarray.hpp>

#include "src/io/atomic_file.hpp"

namespace ndops::detail {

/// Writes the whole of a .npy file, and leaves committing it to the caller.
void write_npy(AtomicFile& file, const NDArray& array);

}  // namespace ndops::detail
