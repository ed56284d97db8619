// CUDA does not survive a fork, and a child that calls it may hang.
#pragma once

namespace ndops::detail {

/// Call it before CUDA starts.
void watch_for_forks();
/// Whether this process was forked after that.
bool is_forked_child();
/// Throws DeviceError if it was.
void refuse_forked_child();

}  // namespace ndops::detail
