#pragma once

#include <functional>

#include "tests/bench/workload.hpp"

namespace bench {

/// The product of two batches of square matrices in bare cuBLAS, with the output allocated beforehand.
std::function<void()> cublas_call(const nd::NDArray& a, const nd::NDArray& b);

}  // namespace bench
