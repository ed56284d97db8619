// The seam between ndops and the CUDA runtime. Tests put a simulated GPU behind it.
#pragma once

#include <exception>
#include <memory>
#include <ndops/memory_resource.hpp>

namespace ndops::detail {

/// A point in a stream's work.
class Event {
 public:
  virtual ~Event() = default;
  /// Blocks the host until the work before it is done.
  virtual void wait() = 0;
};

/// Captured work, ready to run.
class Executable {
 public:
  virtual ~Executable() = default;
  virtual void launch(StreamHandle stream) = 0;
};

/// Calls apply to the current device, and throw DeviceError when they fail.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual int device_count() = 0;
  /// Throws, with the reason, if this process can use no GPU.
  virtual void check_usable() = 0;
  /// Returns the device that was current.
  virtual int make_current(int device) = 0;
  virtual std::shared_ptr<MemoryResource> default_memory(int device) = 0;

  virtual StreamHandle create_stream() = 0;
  /// Ends our use of a stream, and destroys it if it is ours. Queued work still runs.
  virtual void release_stream(StreamHandle stream, bool owned) noexcept = 0;
  /// Makes later work on `waiter` wait for the work now on `leader`.
  virtual void order_after(StreamHandle waiter, StreamHandle leader) = 0;
  virtual std::unique_ptr<Event> mark(StreamHandle stream) = 0;
  virtual bool is_idle(StreamHandle stream) = 0;

  virtual void begin_capture(StreamHandle stream) = 0;
  virtual std::unique_ptr<Executable> end_capture(StreamHandle stream) = 0;
  /// True for a capture that the caller began, too.
  virtual bool is_capturing(StreamHandle stream) = 0;

  /// Host memory that kernels can write too. It is never freed.
  virtual void* allocate_mapped(std::size_t bytes) = 0;

  /// Queues a transfer between host and device, in either direction.
  virtual void copy(void* target, const void* source, std::size_t bytes, StreamHandle stream) = 0;
  /// Throws if a kernel that this thread launched was refused.
  virtual void check_launches() = 0;
};

/// Null in a build without CUDA.
Driver* cuda_driver();

/// For destructors. Device calls fail there only once the device has failed, which the next call reports, or while
/// the process exits.
template <class F>
void ignoring_errors(F f) noexcept {
  try {
    f();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

/// Makes a device current while it lives, and then puts the caller's back.
class DeviceScope {
 public:
  DeviceScope(Driver& driver, int device) : driver_(driver), device_(device), outer_(driver.make_current(device)) {}
  ~DeviceScope() {
    if (outer_ != device_) ignoring_errors([&] { driver_.make_current(outer_); });
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  Driver& driver_;
  int device_, outer_;
};

}  // namespace ndops::detail
