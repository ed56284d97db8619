#pragma once

#include <functional>

#include "tests/bench/workload.hpp"

namespace bench {

/// The workload in bare CUB, with outputs and scratch allocated beforehand; null if CUB has no such algorithm.
/// Its argsort only moves ready-made 32-bit values.
std::function<void()> cub_call(const Workload& workload, const nd::NDArray& x);

}  // namespace bench
