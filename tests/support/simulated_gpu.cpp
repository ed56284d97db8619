#include "tests/support/simulated_gpu.hpp"

#include <algorithm>
#include <cstring>
#include <ndops/op.hpp>
#include <stdexcept>

#include "src/runtime/context_state.hpp"

namespace tests {

SimulatedGpu::Queue& SimulatedGpu::Queue::of(nd::StreamHandle stream) {
  Queue& queue = *reinterpret_cast<Queue*>(stream);
  if (queue.released) throw std::logic_error("a stream was used after its release");
  return queue;
}

void SimulatedGpu::Queue::run_to(std::size_t end) {
  while (done < end) work[done++]();
}

class SimulatedGpu::Captured final : public nd::detail::Executable {
 public:
  void launch(nd::StreamHandle stream) override { std::ranges::copy(work, std::back_inserter(Queue::of(stream).work)); }

  std::vector<std::function<void()>> work;
};

class SimulatedGpu::Mark final : public nd::detail::Event {
 public:
  Mark(SimulatedGpu& gpu, Queue& queue) : gpu_(gpu), queue_(queue), end_(queue.work.size()) {}
  void wait() override {
    ++gpu_.host_waits;
    queue_.run_to(end_);
  }

 private:
  SimulatedGpu& gpu_;
  Queue& queue_;
  std::size_t end_;
};

class SimulatedGpu::Memory final : public nd::MemoryResource {
 public:
  explicit Memory(SimulatedGpu& gpu) : gpu_(gpu) {}
  void* allocate(std::size_t bytes, nd::StreamHandle /*stream*/) override {
    ++gpu_.live_blocks;
    return gpu_.blocks_.emplace_back(bytes / 8 + 1, -1).data();
  }
  void deallocate(void* block, std::size_t bytes, nd::StreamHandle stream) noexcept override {
    --gpu_.live_blocks;
    reinterpret_cast<Queue*>(stream)->work.emplace_back([=] { std::memset(block, 0xDD, bytes); });
  }

 private:
  SimulatedGpu& gpu_;
};

nd::Context SimulatedGpu::context(int device) { return nd::detail::make_device_context(*this, device); }

void SimulatedGpu::run_all(nd::StreamHandle stream) { Queue::of(stream).run_to(Queue::of(stream).work.size()); }

nd::NDArray SimulatedGpu::increment(const nd::NDArray& x, const nd::Call& call) {
  const auto work = [](const nd::Launch& launch) {
    return [in = launch.input(0), out = launch.output(0)] {
      for (std::int64_t i = 0; i < in.size(); ++i) {
        out.as<std::int64_t>()[i * out.layout.stride(0)] = in.as<std::int64_t>()[i * in.layout.stride(0)] + 1;
      }
    };
  };
  static const nd::Op<nd::NoOptions> kOp(
      {.name = "test_increment",
       .inputs = {{"x", {nd::DType::int64}}},
       .outputs = {"result"},
       .in_place = nd::InPlace::matching_input,
       .infer = [](nd::Inference& op, nd::NoOptions) { op.add_output(nd::DType::int64, op.input(0).shape()); },
       .cpu = [=](nd::Launch& launch, nd::NoOptions) { work(launch)(); },
       .cuda = [=](nd::Launch& launch, nd::NoOptions) { Queue::of(launch.stream()).work.emplace_back(work(launch)); }});
  return kOp({x}, {}, call)[0];
}

std::shared_ptr<nd::MemoryResource> SimulatedGpu::default_memory(int /*device*/) {
  return std::make_shared<Memory>(*this);
}

nd::StreamHandle SimulatedGpu::create_stream() { return reinterpret_cast<nd::StreamHandle>(&queues_.emplace_back()); }

void SimulatedGpu::release_stream(nd::StreamHandle stream, bool /*owned*/) noexcept {
  reinterpret_cast<Queue*>(stream)->released = true;
}

void SimulatedGpu::order_after(nd::StreamHandle waiter, nd::StreamHandle leader) {
  Queue& first = Queue::of(leader);
  Queue::of(waiter).work.emplace_back([&first, end = first.work.size()] { first.run_to(end); });
}

std::unique_ptr<nd::detail::Event> SimulatedGpu::mark(nd::StreamHandle stream) {
  return std::make_unique<Mark>(*this, Queue::of(stream));
}

bool SimulatedGpu::is_idle(nd::StreamHandle stream) { return Queue::of(stream).done == Queue::of(stream).work.size(); }

void SimulatedGpu::begin_capture(nd::StreamHandle stream) {
  Queue::of(stream).capture_start = std::ssize(Queue::of(stream).work);
}

std::unique_ptr<nd::detail::Executable> SimulatedGpu::end_capture(nd::StreamHandle stream) {
  Queue& queue = Queue::of(stream);
  const auto start = queue.work.begin() + std::exchange(queue.capture_start, {}).value_or(0);
  auto captured = std::make_unique<Captured>();
  captured->work.assign(start, queue.work.end());
  queue.work.erase(start, queue.work.end());
  return captured;
}

void SimulatedGpu::copy(void* target, const void* source, std::size_t bytes, nd::StreamHandle stream) {
  ++transfers;
  Queue::of(stream).work.emplace_back([=] { std::memcpy(target, source, bytes); });
}

}  // namespace tests
