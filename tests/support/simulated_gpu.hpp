#pragma once

#include <atomic>
#include <functional>
#include <ndops/call.hpp>

namespace tests {

namespace nd = ndops;

/// Two GPUs behind the driver seam, whose streams run nothing until something waits for it. So a missing wait shows as
/// a wrong value, and a needless one as work that has run. Memory that has been freed is overwritten. Threads may
/// share it.
class SimulatedGpu {
 public:
  struct Counts {
    std::atomic<int> transfers = 0, host_waits = 0, live_blocks = 0, streams = 0;
    std::atomic<std::size_t> moved_bytes = 0, live_bytes = 0, peak_bytes = 0;
  };

  explicit SimulatedGpu(std::size_t memory_bytes = std::size_t{1} << 30);
  ~SimulatedGpu();
  SimulatedGpu(const SimulatedGpu&) = delete;
  SimulatedGpu& operator=(const SimulatedGpu&) = delete;

  /// Starts a device. Its context is ordered with the default stream, whose handle is null.
  nd::Context context(int device = 0);
  Counts& counts();

  // What other CUDA code in the program might do.
  nd::StreamHandle create_stream();
  void destroy_stream(nd::StreamHandle stream);
  static void queue(nd::StreamHandle stream, const std::function<void()>& work);
  void run_all(nd::StreamHandle stream);
  bool is_idle(nd::StreamHandle stream);
  void begin_capture(nd::StreamHandle stream);
  /// Returns what launches the graph on that stream.
  std::function<void()> end_capture(nd::StreamHandle stream);

  /// An op for int64 vectors, on either backend: x + 1. It calls `before_launch` once it has its operands.
  static nd::NDArray increment(const nd::NDArray& x, const nd::Call& call,
                               const std::function<void()>& before_launch = {});
  /// A copy of such a vector, for which a negative element is an index out of range.
  static nd::NDArray as_indices(const nd::NDArray& x, const nd::Call& call);

  /// The device that a program would get by default from a driver that has no GPU to offer.
  static nd::Device default_device_without_gpus(bool is_absent);

 private:
  class Driver;

  std::shared_ptr<Driver> driver_;
};

}  // namespace tests
