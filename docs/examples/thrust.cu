// Runs a Thrust algorithm on an NDArray, between two ops, with no copy and no wait.
#include <thrust/execution_policy.h>
#include <thrust/reverse.h>

#include <iostream>
#include <ndops/ndops.hpp>

namespace nd = ndops;

int main() try {
  const nd::Context gpu = nd::Context::cuda();
  const nd::NDArray x = nd::sort(nd::NDArray::from<int>({3, 1, 5, 2, 4}), {}, {.context = gpu});
  {
    const auto guard = x.write<int>(gpu);
    thrust::reverse(thrust::cuda::par_nosync.on(gpu.stream()), guard.data(), guard.data() + x.size());
  }
  std::cout << nd::cumsum(x, {}, {.context = gpu}) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
