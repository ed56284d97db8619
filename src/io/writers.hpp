// Each writes the whole of a file and leaves committing it to the caller. The CLI saves several files as one with them.
#pragma once

#include <ndops/io.hpp>

#include "src/io/atomic_file.hpp"

namespace NDOPS_API ndops {
namespace detail {

void write_npy(AtomicFile& file, const NDArray& array);
void write_npz(AtomicFile& file, const NamedArrays& arrays, const SaveNpzOptions& options);
void write_safetensors(AtomicFile& file, const NamedArrays& arrays, const SaveSafetensorsOptions& options);

}  // namespace detail
}  // namespace NDOPS_API ndops
