#include <charconv>
#include <cstdlib>
#include <map>

#include "shape/fail.hpp"
#include "src/memory/host_memory.hpp"
#include "src/runtime/context_state.hpp"

namespace ndops {
namespace {

using detail::ContextState;
using detail::Stream;

// The shared contexts are never destroyed: global arrays may use them until the process ends.
const Context& shared_cuda_context(int index) {
  if (detail::cuda_driver() == nullptr) fail<DeviceError>("CUDA was asked for, but this build of ndops has none");
  const int count = cuda_device_count();
  detail::cuda_driver()->check_usable();
  if (index < 0 || index >= count) fail<DeviceError>("the GPU index must be from 0 to {}, got {}", count - 1, index);

  static std::mutex mutex;
  static auto* const kContexts = new std::map<int, Context>;
  const std::scoped_lock lock(mutex);
  if (!kContexts->contains(index)) kContexts->emplace(index, make_device_context(*detail::cuda_driver(), index));
  return kContexts->at(index);
}

const Context& shared_context(Device device) {
  return device.is_cuda() ? shared_cuda_context(device.index) : detail::shared_cpu_context();
}

Device default_device() {
  const char* chosen = std::getenv("NDOPS_DEVICE");  // NOLINT(concurrency-mt-unsafe): read once
  if (chosen == nullptr || *chosen == '\0') return cuda_device_count() > 0 ? Device::cuda() : Device::cpu();
  try {
    return Device::parse(chosen);
  } catch (const ArgumentError& error) {
    fail<ArgumentError>("NDOPS_DEVICE: {}", error.detail());
  }
}

Context on_stream(std::shared_ptr<Stream> stream, std::shared_ptr<MemoryResource> memory) {
  ContextState state{Device::cuda(stream->device()), std::move(memory), std::move(stream), {}, {}};
  state.handle = state.stream->with_handle([](StreamHandle handle) { return handle; });
  state.retirement = std::shared_ptr<void>(nullptr, [stream = state.stream](void*) {
    if (stream.use_count() > 1) stream->retire();
  });
  return Context(std::make_shared<ContextState>(std::move(state)));
}

thread_local const Context* scoped_context = nullptr;

}  // namespace

Device Device::parse(std::string_view name) {
  if (name == "cpu") return cpu();
  if (name == "cuda") return cuda();
  constexpr std::string_view kPrefix = "cuda:";
  if (name.starts_with(kPrefix)) {
    int index = 0;
    const auto [end, error] = std::from_chars(name.begin() + kPrefix.size(), name.end(), index);
    if (error == std::errc() && end == name.end() && index >= 0) return cuda(index);
  }
  fail<ArgumentError>("a device must be cpu, cuda or cuda:N, got '{}'", name);
}

std::string to_string(Device device) { return device.is_cuda() ? text("cuda:{}", device.index) : "cpu"; }

int cuda_device_count() { return detail::cuda_driver() != nullptr ? detail::cuda_driver()->device_count() : 0; }

const Context& detail::shared_cpu_context() {
  static const auto* const kContext =
      new Context(std::make_shared<ContextState>(ContextState{Device::cpu(), host_memory(), {}, {}, {}}));
  return *kContext;
}

Context detail::make_device_context(Driver& driver, int device) {
  auto stream = std::make_shared<Stream>(driver, device);
  return on_stream(std::move(stream), driver.default_memory(device));
}

void detail::WorkOn::throw_outside_recording() {
  if (current_recording == nullptr) fail<CaptureError>("a Graph's context cannot be used after its recording");
  fail<CaptureError>(
      "a replay would not repeat this: while a Graph is recorded, arrays cannot be used on the host, "
      "or on any context but Context::current()");
}

Context::Context(Device device) : Context(shared_context(device)) {}

const Context& Context::current() {
  if (scoped_context != nullptr) return *scoped_context;
  static const Context& fallback = shared_context(default_device());
  return fallback;
}

Context Context::with_new_stream() const {
  if (!device().is_cuda()) return *this;
  return on_stream(std::make_shared<Stream>(state_->stream->driver(), device().index), memory());
}

Context Context::with_stream(StreamHandle stream) const {
  if (!device().is_cuda()) fail<ArgumentError>("a stream needs a CUDA context, got the CPU");
  constexpr std::uintptr_t kPerThreadStream = 2;
  if (reinterpret_cast<std::uintptr_t>(stream) == kPerThreadStream) {
    fail<ArgumentError>("cudaStreamPerThread names a different stream on each thread; use with_new_stream()");
  }
  return on_stream(std::make_shared<Stream>(state_->stream->driver(), device().index, stream), memory());
}

Context Context::with_memory(std::shared_ptr<MemoryResource> memory) const {
  if (!memory) fail<ArgumentError>("'memory' must be a memory resource, got null");
  auto state = std::make_shared<ContextState>(*state_);
  state->memory = std::move(memory);
  return Context(std::move(state));
}

Device Context::device() const { return state_->device; }
StreamHandle Context::stream() const { return state_->handle; }
const std::shared_ptr<MemoryResource>& Context::memory() const { return state_->memory; }

void Context::synchronize() const {
  if (state_->recording) fail<CaptureError>("the GPU cannot be waited for while a Graph is recorded");
  if (state_->stream) state_->stream->synchronize();
}

ContextScope::ContextScope(Context context)
    : context_(std::move(context)), outer_(std::exchange(scoped_context, &context_)) {}
ContextScope::~ContextScope() { scoped_context = outer_; }

}  // namespace ndops
