// The benchmark's own work on the GPU, queued on the current context.
#pragma once

#include "tests/bench/data.hpp"

namespace bench {

void launch_empty_kernel(ndops::StreamHandle stream);

}  // namespace bench
