#pragma once

#include "tests/support/checks.hpp"
#include "tests/support/simulated_gpu.hpp"

namespace tests {

/// A fixture: a simulated GPU with two streams.
struct Simulation {
  explicit Simulation(std::size_t memory_bytes = std::size_t{1} << 30) : driver(memory_bytes) {}

  static nd::NDArray increment(const nd::NDArray& x, const nd::Context& context, const nd::Arrays& out = {}) {
    return SimulatedGpu::increment(x, {out, context});
  }

  /// Queues work that has nothing to do with any array. The flag says whether something has waited for it.
  static std::shared_ptr<bool> unrelated_work(nd::StreamHandle stream) {
    auto has_run = std::make_shared<bool>(false);
    SimulatedGpu::queue(stream, [has_run] { *has_run = true; });
    return has_run;
  }

  SimulatedGpu driver;
  SimulatedGpu::Counts& counts = driver.counts();
  nd::Context first = driver.context(), second = first.with_new_stream();
};

}  // namespace tests
