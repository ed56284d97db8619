#pragma once

#include <mutex>
#include <ndops/launch.hpp>
#include <utility>
#include <vector>

#include "src/runtime/driver.hpp"

namespace ndops::detail {

/// A stream, as buffers remember it. Using it costs no event: one is recorded only when another stream must wait.
///
/// Buffers can outlive every Context on the stream, and with it a borrowed handle. `retire` therefore moves the
/// stream onto a handle of our own, which continues where the borrowed one stopped.
class Stream {
 public:
  Stream(Driver& driver, int device);
  Stream(Driver& driver, int device, StreamHandle borrowed);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  Driver& driver() const { return driver_; }
  int device() const { return device_; }

  /// Calls `f(handle)` with the device current and the handle held valid.
  template <class F>
  decltype(auto) with_handle(F f) {
    const DeviceScope scope(driver_, device_);  // first: in a forked child this throws, and the lock may be taken
    const std::scoped_lock lock(mutex_);
    return f(handle_);
  }

  /// Makes later work on this stream wait for the work now on `leader`.
  void wait_for(Stream& leader);
  /// Blocks until the work now on this stream is done.
  void drain();
  /// The same, and then throws if that work met an index out of range.
  void synchronize();

  /// Drains, and then drops `owner`. A capture cannot be drained, so then it is kept until the next time.
  void release_when_idle(std::shared_ptr<void> owner);
  bool is_capturing();

  /// Where this stream's kernels report such an index.
  IndexFault* index_fault();

  /// Called when the last Context on this stream goes.
  void retire() noexcept;
  /// Whether it is retired and its work done, so that nothing need wait for it again.
  bool is_finished();

 private:
  Driver& driver_;
  int device_;
  std::mutex mutex_;
  StreamHandle handle_;
  bool owned_;
  bool retired_ = false;
  IndexFault* fault_ = nullptr;
  std::vector<std::shared_ptr<void>> owners_;
};

}  // namespace ndops::detail
