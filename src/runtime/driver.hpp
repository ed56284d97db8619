// The seam between ndops and the CUDA runtime. Tests put a simulated GPU behind it.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <ndops/launch.hpp>
#include <optional>
#include <span>

namespace ndops::detail {

/// A point in a stream's work.
class Event {
 public:
  virtual ~Event() = default;
  /// Blocks the host until the work before it is done.
  virtual void wait() = 0;
  virtual bool is_done() = 0;
  /// Makes later work on `waiter` wait for it.
  virtual void hold_up(StreamHandle waiter) = 0;
};

/// Captured work, ready to run.
class Executable {
 public:
  virtual ~Executable() = default;
  /// On a stream that is being captured, this adds the work to that capture.
  virtual void launch(StreamHandle stream) = 0;
};

/// A device's default memory.
class StreamCache : public MemoryResource {
 public:
  /// A shortcut for `deallocate`, for a block that no capture has used. It makes no CUDA call, so it needs no current
  /// device. Returns whether it took the block.
  virtual bool keep(void* block, std::size_t bytes, StreamHandle stream) = 0;
};

/// Whether a stream's work is ordered with that of CUDA's default stream.
enum class StreamKind : std::uint8_t { blocking, non_blocking };

/// When an upload may read its source: only until the call returns, or as late as the stream gets to it.
enum class SourceUse : std::uint8_t { now, in_stream_order };

/// Calls apply to the current device, and throw DeviceError when they fail.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual int device_count() = 0;
  /// Whether the machine has no GPU, or no driver at all, as opposed to one that fails.
  virtual bool is_absent() = 0;
  /// Throws, with the reason, if this process can use no GPU.
  virtual void check_usable() = 0;
  /// Makes a device current. Returns whether `leave` must undo that.
  virtual bool enter(int device) = 0;
  virtual void leave() noexcept = 0;
  virtual std::size_t memory_bytes() = 0;
  /// Throws if the library has no code that the device can run.
  virtual std::shared_ptr<StreamCache> default_memory() = 0;

  virtual StreamHandle create_stream(StreamKind kind) = 0;
  /// Ends our use of a stream, and destroys it if it is ours. Queued work still runs.
  virtual void release_stream(StreamHandle stream, bool owned) noexcept = 0;
  virtual std::shared_ptr<Event> record_event(StreamHandle stream) = 0;
  virtual bool is_idle(StreamHandle stream) = 0;

  virtual void begin_capture(StreamHandle stream) = 0;
  virtual std::unique_ptr<Executable> end_capture(StreamHandle stream) = 0;
  /// True for a capture that the caller began, too.
  virtual bool is_capturing(StreamHandle stream) = 0;
  /// Calls the user's code so that its CUDA calls cannot spoil a capture that is under way in the process.
  virtual void call_outside_capture(const std::function<void()>& code) = 0;

  /// Host memory that kernels can write too. It is never freed.
  virtual void* allocate_mapped(std::size_t bytes) = 0;
  /// Queues the copying of each `from[i]` that holds a fault to `*to[i]`, unless that is null, and then its clearing.
  virtual void move_faults(std::span<DataFault* const> to, DataFault* from, StreamHandle stream) = 0;

  /// Queues a transfer to the device. Returns when it reads the source, which is no later than `allowed`.
  virtual SourceUse upload(void* target, const void* source, std::size_t bytes, StreamHandle stream,
                           SourceUse allowed) = 0;
  /// Transfers to the host, and waits for that. It follows the work on `after`, and otherwise waits for nothing.
  virtual void download(void* target, const void* source, std::size_t bytes, std::optional<StreamHandle> after) = 0;
  /// Throws if a kernel that this thread launched was refused.
  virtual void check_launches() = 0;
};

/// Null in a build without CUDA.
const std::shared_ptr<Driver>& cuda_driver();

/// For destructors. Device calls fail there only once the device has failed, which the next call reports, or while
/// the process exits.
template <class F>
void ignoring_errors(F f) noexcept {
  try {
    f();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

/// Makes a device current while it lives, and then puts the caller's back. In a forked child it throws, so open it
/// before taking a lock that a thread of the parent's may have held.
class DeviceScope {
 public:
  DeviceScope(Driver& driver, int device) : entered_(driver.enter(device) ? &driver : nullptr) {}
  ~DeviceScope() {
    if (entered_ != nullptr) entered_->leave();
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  Driver* entered_;
};

}  // namespace ndops::detail
