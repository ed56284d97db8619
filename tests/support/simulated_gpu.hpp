#pragma once

#include <deque>
#include <functional>
#include <ndops/call.hpp>
#include <utility>

#include "src/runtime/driver.hpp"

namespace tests {

namespace nd = ndops;

/// Two GPUs behind the driver seam, whose streams run nothing until something waits for it. So a missing wait shows as
/// a wrong value. Memory that has been freed is overwritten.
class SimulatedGpu final : public nd::detail::Driver {
 public:
  /// It must outlive the contexts and their arrays.
  nd::Context context(int device = 0);
  void run_all(nd::StreamHandle stream);

  /// An op for int64 vectors, on either backend: x + 1.
  static nd::NDArray increment(const nd::NDArray& x, const nd::Call& call);

  int transfers = 0, host_waits = 0, live_blocks = 0;

  int device_count() override { return 2; }
  void check_usable() override {}
  int make_current(int device) override { return std::exchange(current_, device); }
  std::shared_ptr<nd::MemoryResource> default_memory(int device) override;
  nd::StreamHandle create_stream() override;
  void release_stream(nd::StreamHandle stream, bool owned) noexcept override;
  void order_after(nd::StreamHandle waiter, nd::StreamHandle leader) override;
  std::unique_ptr<nd::detail::Event> mark(nd::StreamHandle stream) override;
  bool is_idle(nd::StreamHandle stream) override;
  void begin_capture(nd::StreamHandle stream) override;
  std::unique_ptr<nd::detail::Executable> end_capture(nd::StreamHandle stream) override;
  bool is_capturing(nd::StreamHandle stream) override { return Queue::of(stream).capture_start.has_value(); }
  void copy(void* target, const void* source, std::size_t bytes, nd::StreamHandle stream) override;
  void check_launches() override {}
  void* allocate_mapped(std::size_t bytes) override { return blocks_.emplace_back(bytes / 8 + 1).data(); }

 private:
  struct Queue {
    std::deque<std::function<void()>> work;
    std::size_t done = 0;
    bool released = false;
    std::optional<std::ptrdiff_t> capture_start;

    /// Throws if the stream has been released.
    static Queue& of(nd::StreamHandle stream);
    void run_to(std::size_t end);
  };
  class Captured;
  class Mark;
  class Memory;

  std::deque<Queue> queues_;
  std::deque<std::vector<std::int64_t>> blocks_;
  int current_ = 0;
};

}  // namespace tests
