#include "src/runtime/fork.hpp"

#include "shape/fail.hpp"

namespace ndops::detail {
namespace {

bool forked = false;  // set while the child still has one thread

}  // namespace

void watch_for_forks() {
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

bool is_forked_child() { return forked; }

void refuse_forked_child() {
  if (forked) {
    fail<DeviceError>(
        "the GPU cannot be used in a process that was forked after CUDA started; fork before the first use of the GPU, "
        "or use the CPU in the child");
  }
}

}  // namespace ndops::detail
