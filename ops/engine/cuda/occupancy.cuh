// Launch bounds that hold on every supported GPU.
#pragma once

namespace ndops::detail {

/// For `__launch_bounds__`: the blocks that are wanted on a multiprocessor, or as many as sm_75's 1,024 threads allow.
constexpr int resident_blocks([[maybe_unused]] int threads, int wanted) {
#if __CUDA_ARCH__ == 750
  if (threads * wanted > 1024) return 1024 / threads;
#endif
  return wanted;
}

}  // namespace ndops::detail
