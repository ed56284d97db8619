#pragma once

#include <ndops/launch.hpp>
#include <span>

namespace ndops::detail {

/// `Driver::move_faults`.
void launch_move_faults(std::span<DataFault* const> to, DataFault* from, StreamHandle stream);
/// Whether the library has code that the current device can run. It loads that kernel to find out.
bool can_load_kernels();

}  // namespace ndops::detail
