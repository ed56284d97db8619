#pragma once

#include <ndops/launch.hpp>

struct DifferenceOptions {
  std::int64_t lag = 1;
};

void difference_on_gpu(ndops::Launch& launch, const DifferenceOptions& options);
