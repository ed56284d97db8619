// The owners of wrapped GPU memory. They know nothing of streams, so each is kept until the work on its memory is done.
#pragma once

#include <vector>

#include "src/runtime/stream.hpp"

namespace ndops::detail {

/// Drops `owner` now if the work has finished. Otherwise a background thread drops it later, and nothing waits.
void release_after(std::vector<StreamPoint> work, std::shared_ptr<void> owner);

/// Calls `wait`, and then drops the owners whose work has finished, on this thread. Exported for the tests' simulated
/// GPU.
NDOPS_API void release_owners_after(const std::function<void()>& wait);

}  // namespace ndops::detail
