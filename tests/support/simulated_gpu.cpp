#include "tests/support/simulated_gpu.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <ndops/op.hpp>
#include <stdexcept>
#include <utility>

#include "src/runtime/context_state.hpp"
#include "src/runtime/owners.hpp"

namespace tests {
namespace {

using nd::detail::SourceUse;
using nd::detail::StreamKind;
using Work = std::vector<std::function<void()>>;

/// One lock for all simulated work, which runs on whichever thread waits for it.
std::recursive_mutex mutex;
thread_local std::vector<int> current_devices{0};

struct Queue {
  /// Throws if the stream has been destroyed.
  static Queue& of(nd::StreamHandle stream);

  void add(const std::function<void()>& work) {
    if (captured) return captured->push_back(work);
    if (!is_default && ordered_with != nullptr) follow(*ordered_with);
    for (Queue* other : blocking) follow(*other);
    pending.push_back(work);
  }
  void follow(Queue& leader) {
    if (!leader.pending.empty()) pending.emplace_back([&leader, end = leader.end()] { leader.run_to(end); });
  }
  std::size_t end() const { return done + pending.size(); }
  void run_to(std::size_t last) {
    while (done < last) {
      const auto work = std::move(pending.front());
      pending.pop_front();
      ++done;
      work();
    }
  }

  std::deque<std::function<void()>> pending;
  std::size_t done = 0;
  bool destroyed = false, is_default = false;
  /// Streams that join a capture share its list.
  std::shared_ptr<Work> captured;
  /// The default stream, for a blocking one, and the blocking ones, for the default stream.
  Queue* ordered_with = nullptr;
  std::vector<Queue*> blocking;
};

/// That of the newest simulation.
Queue* default_queue = nullptr;

Queue& Queue::of(nd::StreamHandle stream) {
  Queue& queue = stream == nullptr ? *default_queue : *reinterpret_cast<Queue*>(stream);
  if (queue.destroyed) throw std::logic_error("a stream was used after it was destroyed");
  return queue;
}

class Mark final : public nd::detail::Event {
 public:
  Mark(SimulatedGpu::Counts& counts, Queue& queue) : counts_(counts), queue_(queue), capture_(queue.captured) {
    if (!capture_ && (queue.ordered_with != nullptr || queue.is_default)) queue.add([] {});
    end_ = queue.end();
  }
  void wait() override {
    const std::scoped_lock lock(mutex);
    if (capture_) throw std::logic_error("the host waited for an event in a capture");
    ++counts_.host_waits;
    queue_.run_to(end_);
  }
  bool is_done() override {
    const std::scoped_lock lock(mutex);
    return queue_.done >= end_;
  }
  void hold_up(nd::StreamHandle waiter) override {
    const std::scoped_lock lock(mutex);
    Queue& follower = Queue::of(waiter);
    if (!capture_ && follower.captured) throw std::logic_error("a capture waited for work outside it");
    if (capture_) follower.captured = capture_;
    else follower.add([&queue = queue_, end = end_] { queue.run_to(end); });
  }

 private:
  SimulatedGpu::Counts& counts_;
  Queue& queue_;
  std::shared_ptr<Work> capture_;
  std::size_t end_;
};

class Captured final : public nd::detail::Executable {
 public:
  explicit Captured(Work work) : work_(std::move(work)) {}
  void launch(nd::StreamHandle stream) override {
    for (const auto& step : work_) SimulatedGpu::queue(stream, step);
  }

 private:
  Work work_;
};

class Memory final : public nd::detail::StreamCache {
 public:
  Memory(SimulatedGpu::Counts& counts, std::size_t capacity) : counts_(counts), capacity_(capacity) {}

  void* allocate(std::size_t bytes, nd::StreamHandle stream) override {
    const std::scoped_lock lock(mutex);
    if (counts_.live_bytes + bytes > capacity_) throw nd::OutOfMemoryError(bytes, "GPU");
    ++counts_.live_blocks;
    counts_.peak_bytes = std::max<std::size_t>(counts_.peak_bytes, counts_.live_bytes += bytes);
    void* block = blocks_.emplace_back(bytes / 8 + 1).data();
    spoil(block, bytes, stream);  // as its last owner's work might
    return block;
  }
  void deallocate(void* block, std::size_t bytes, nd::StreamHandle stream) noexcept override {
    --counts_.live_blocks;
    counts_.live_bytes -= bytes;
    spoil(block, bytes, stream);
  }
  bool keep(void* block, std::size_t bytes, nd::StreamHandle stream) override {
    return deallocate(block, bytes, stream), true;
  }

 private:
  // NOLINTNEXTLINE(bugprone-exception-escape): a destroyed stream here ends the tests
  static void spoil(void* block, std::size_t bytes, nd::StreamHandle stream) noexcept {
    const std::scoped_lock lock(mutex);
    if (!Queue::of(stream).captured) Queue::of(stream).add([=] { std::memset(block, 0x5D, bytes); });
  }

  SimulatedGpu::Counts& counts_;
  std::size_t capacity_;
  std::deque<std::vector<std::int64_t>> blocks_;
};

template <class Options, class Helper>
nd::Op<Options> vector_op(const std::string& name, Helper helper) {
  return nd::Op<Options>(
      {.name = name,
       .inputs = {{"x", {nd::DType::int64}}},
       .outputs = {"result"},
       .in_place = nd::InPlace::matching_input,
       .infer = [](nd::Inference& op, const Options&) { op.add_output(nd::DType::int64, op.input(0).shape()); },
       .cpu = [=](nd::Launch& launch, const Options& options) { helper(launch, options, false)(); },
       .cuda = [=](nd::Launch& launch,
                   const Options& options) { SimulatedGpu::queue(launch.stream(), helper(launch, options, true)); }});
}

std::int64_t& element(const nd::Operand& vector, std::int64_t i) {
  return vector.as<std::int64_t>()[i * vector.layout.stride(0)];
}

}  // namespace

class SimulatedGpu::Driver final : public nd::detail::Driver {
 public:
  explicit Driver(std::size_t memory_bytes) : memory_(std::make_shared<Memory>(counts, bytes_ = memory_bytes)) {
    const std::scoped_lock lock(mutex);
    default_queue = &queues.emplace_back();
    default_queue->is_default = true;
  }

  int device_count() override { return devices; }
  bool is_absent() override { return absent; }
  void check_usable() override {
    if (devices == 0) throw nd::DeviceError("the driver is too old");
  }
  bool enter(int device) override { return current_devices.push_back(device), true; }
  void leave() noexcept override { current_devices.pop_back(); }
  std::size_t memory_bytes() override { return bytes_; }
  std::shared_ptr<nd::detail::StreamCache> default_memory() override { return memory_; }

  nd::StreamHandle create_stream(StreamKind kind) override {
    const std::scoped_lock lock(mutex);
    ++counts.streams;
    Queue& queue = queues.emplace_back();
    if (kind == StreamKind::blocking) (queue.ordered_with = &queues.front())->blocking.push_back(&queue);
    return reinterpret_cast<nd::StreamHandle>(&queue);
  }
  void release_stream(nd::StreamHandle stream, bool owned) noexcept override {
    const std::scoped_lock lock(mutex);
    if (owned) reinterpret_cast<Queue*>(stream)->destroyed = true;
  }
  std::shared_ptr<nd::detail::Event> record_event(nd::StreamHandle stream) override {
    const std::scoped_lock lock(mutex);
    return std::make_shared<Mark>(counts, Queue::of(stream));
  }
  bool is_idle(nd::StreamHandle stream) override {
    const std::scoped_lock lock(mutex);
    return Queue::of(stream).pending.empty();
  }

  void begin_capture(nd::StreamHandle stream) override {
    const std::scoped_lock lock(mutex);
    Queue::of(stream).captured = std::make_shared<Work>();
  }
  std::unique_ptr<nd::detail::Executable> end_capture(nd::StreamHandle stream) override {
    const std::scoped_lock lock(mutex);
    const std::shared_ptr<Work> work = Queue::of(stream).captured;
    for (Queue& queue : queues) {
      if (queue.captured == work) queue.captured.reset();
    }
    return std::make_unique<Captured>(*work);
  }
  bool is_capturing(nd::StreamHandle stream) override {
    const std::scoped_lock lock(mutex);
    return Queue::of(stream).captured != nullptr;
  }
  void call_outside_capture(const std::function<void()>& code) override { code(); }

  void* allocate_mapped(std::size_t bytes) override {
    const std::scoped_lock lock(mutex);
    return mapped_.emplace_back(bytes / 8 + 1).data();
  }
  void move_faults(std::span<nd::DataFault* const> targets, nd::DataFault* from, nd::StreamHandle stream) override {
    queue(stream, [from, to = std::vector(targets.begin(), targets.end())] {
      for (std::size_t i = 0; i < to.size(); ++i) {
        if (to[i] != nullptr && from[i].op != nullptr) *to[i] = from[i];
        from[i].op = nullptr;
      }
    });
  }

  // All host memory counts as pinned, which is the harder case.
  SourceUse upload(void* target, const void* source, std::size_t bytes, nd::StreamHandle stream,
                   SourceUse allowed) override {
    count_transfer(bytes);
    const std::string now(static_cast<const char*>(source), allowed == SourceUse::now ? bytes : 0);
    queue(stream, [=] { std::memcpy(target, allowed == SourceUse::now ? now.data() : source, bytes); });
    return allowed;
  }
  void download(void* target, const void* source, std::size_t bytes, std::optional<nd::StreamHandle> after) override {
    count_transfer(bytes);
    const std::scoped_lock lock(mutex);
    if (after) Mark(counts, Queue::of(*after)).wait();
    std::memcpy(target, source, bytes);
  }
  void check_launches() override {}

  Counts counts;
  std::deque<Queue> queues;
  int devices = 2;
  bool absent = false;

 private:
  void count_transfer(std::size_t bytes) {
    ++counts.transfers;
    counts.moved_bytes += bytes;
  }

  std::size_t bytes_;
  std::shared_ptr<Memory> memory_;
  std::deque<std::vector<std::int64_t>> mapped_;
};

SimulatedGpu::SimulatedGpu(std::size_t memory_bytes) : driver_(std::make_shared<Driver>(memory_bytes)) {}

// What is left may use memory that the test has freed by now, so it only counts as done.
SimulatedGpu::~SimulatedGpu() {  // NOLINT(bugprone-exception-escape)
  nd::detail::release_owners_after([&] {
    const std::scoped_lock lock(mutex);
    for (Queue& queue : driver_->queues) queue.done += std::exchange(queue.pending, {}).size();
  });
}

nd::Context SimulatedGpu::context(int device) { return nd::detail::make_device_context(driver_, device); }
SimulatedGpu::Counts& SimulatedGpu::counts() { return driver_->counts; }
nd::StreamHandle SimulatedGpu::create_stream() { return driver_->create_stream(StreamKind::non_blocking); }
void SimulatedGpu::destroy_stream(nd::StreamHandle stream) { driver_->release_stream(stream, true); }
bool SimulatedGpu::is_idle(nd::StreamHandle stream) { return driver_->is_idle(stream); }
void SimulatedGpu::begin_capture(nd::StreamHandle stream) { driver_->begin_capture(stream); }

std::function<void()> SimulatedGpu::end_capture(nd::StreamHandle stream) {
  return [stream, graph = std::shared_ptr(driver_->end_capture(stream))] { graph->launch(stream); };
}

void SimulatedGpu::queue(nd::StreamHandle stream, const std::function<void()>& work) {
  const std::scoped_lock lock(mutex);
  Queue::of(stream).add(work);
}

void SimulatedGpu::run_all(nd::StreamHandle stream) {
  const std::scoped_lock lock(mutex);
  queue(stream, [] {});
  Queue::of(stream).run_to(Queue::of(stream).end());
}

nd::NDArray SimulatedGpu::increment(const nd::NDArray& x, const nd::Call& call,
                                    const std::function<void()>& before_launch) {
  using Hook = std::function<void()>;
  static const auto kOp = vector_op<Hook>("test_increment", [](const nd::Launch& launch, const Hook& hook, bool) {
    if (hook) hook();
    return [in = launch.input(0), out = launch.output(0)] {
      for (std::int64_t i = 0; i < in.size(); ++i) element(out, i) = element(in, i) + 1;
    };
  });
  return kOp({x}, before_launch, call)[0];
}

nd::NDArray SimulatedGpu::as_indices(const nd::NDArray& x, const nd::Call& call) {
  static const auto kOp = vector_op<nd::NoOptions>("test_indices", [](nd::Launch& launch, nd::NoOptions, bool on_gpu) {
    return [in = launch.input(0), out = launch.output(0), report = launch.fault_report("got {value}"), on_gpu] {
      for (std::int64_t i = 0; i < in.size(); ++i) {
        if (element(in, i) < 0 && !on_gpu) throw nd::IndexError("a negative index");
        if (element(in, i) < 0) report(element(in, i));
      }
      for (std::int64_t i = 0; i < in.size(); ++i) element(out, i) = element(in, i);
    };
  });
  return kOp({x}, {}, call)[0];
}

nd::Device SimulatedGpu::default_device_without_gpus(bool is_absent) {
  const SimulatedGpu machine;
  machine.driver_->devices = 0;
  machine.driver_->absent = is_absent;
  return nd::detail::device_by_default(machine.driver_.get());
}

}  // namespace tests
