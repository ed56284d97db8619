#pragma once

#include <functional>

#include "tests/bench/workload.hpp"

namespace bench {

/// Brings a GPU run's arrays to the host, and returns a check of them against the CPU backend, which any thread may
/// run. Where the op leaves an axis alone, only the last part of that is compared.
std::function<bool()> prepare_check(const Workload& workload, nd::Arrays inputs, nd::Arrays outputs);

}  // namespace bench
