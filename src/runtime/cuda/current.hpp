// Making a device current. cudaSetDevice cannot undo that: going back to GPU 0 would open a context there.
#pragma once

#include "src/runtime/cuda/capture.hpp"

namespace ndops::detail {

/// Pushes the device's primary context, unless the device is current already. Returns whether it did.
bool push_device(int device);
void pop_device() noexcept;

/// For calls that are not part of any stream's work, from whichever thread. While it lives the device is current, and
/// no capture in the process objects to them. It throws in a forked child.
class HostCalls {
 public:
  explicit HostCalls(int device) : pushed_{push_device(device)} {}

 private:
  struct Pushed {
    ~Pushed() {
      if (pushed) pop_device();
    }
    bool pushed;
  };

  const Pushed pushed_;
  const OutsideCapture outside_;
};

}  // namespace ndops::detail
