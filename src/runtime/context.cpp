#include <charconv>
#include <cstdlib>
#include <map>

#include "shape/fail.hpp"
#include "src/fusion/fusion.hpp"
#include "src/memory/host_memory.hpp"
#include "src/runtime/context_state.hpp"
#include "src/runtime/owners.hpp"
#include "src/runtime/scope_stack.hpp"

namespace ndops {

using namespace detail;

namespace {

using Scopes = detail::ScopeStack<Context>;

// The shared contexts are never destroyed: global arrays may use them until the process ends.
const Context& shared_cuda_context(int index) {
  if (detail::cuda_driver() == nullptr) fail<DeviceError>("CUDA was asked for, but this build of ndops has none");
  const int count = cuda_device_count();
  detail::cuda_driver()->check_usable();
  if (index < 0 || index >= count) fail<DeviceError>("the GPU index must be from 0 to {}, got {}", count - 1, index);

  static std::mutex mutex;
  static auto* const kContexts = new std::map<int, Context>;
  const std::scoped_lock lock(mutex);
  if (!kContexts->contains(index)) kContexts->emplace(index, make_device_context(detail::cuda_driver(), index));
  return kContexts->at(index);
}

const Context& shared_context(Device device) {
  return device.is_cuda() ? shared_cuda_context(device.index) : detail::shared_cpu_context();
}

const Context& default_context() {
  const char* chosen = std::getenv("NDOPS_DEVICE");  // NOLINT(concurrency-mt-unsafe): read once
  if (chosen == nullptr || *chosen == '\0') {
    try {
      return shared_context(device_by_default(detail::cuda_driver().get()));
    } catch (const DeviceError& error) {
      fail<DeviceError>("{}; set NDOPS_DEVICE=cpu to run without the GPU", error.detail());
    }
  }
  try {
    return shared_context(Device::parse(chosen));
  } catch (const ArgumentError& error) {
    fail<ArgumentError>("NDOPS_DEVICE: {}", error.detail());
  }
}

Context on_stream(const std::shared_ptr<Stream>& stream, std::shared_ptr<MemoryResource> memory) {
  return Context(std::make_shared<ContextState>(
      ContextState{Device::cuda(stream->gpu().index()), std::move(memory), stream, stream->handle(), stream->lease()}));
}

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
      new Context(std::make_shared<ContextState>(ContextState{Device::cpu(), host_memory()}));
  return *kContext;
}

Context detail::on_new_stream(Gpu& gpu, StreamKind kind) {
  return on_stream(gpu.create_stream(kind), gpu.default_memory());
}

Context detail::make_device_context(const std::shared_ptr<Driver>& driver, int device) {
  const DeviceScope scope(*driver, device);
  return on_new_stream(*std::make_shared<Gpu>(driver, device), StreamKind::blocking);
}

Device detail::device_by_default(Driver* driver) {
  if (driver == nullptr || driver->is_absent()) return Device::cpu();
  if (driver->device_count() == 0) driver->check_usable();
  return Device::cuda();
}

void detail::ContextGuard::throw_outside_recording() {
  if (current_recording == nullptr) fail<CaptureError>("a Graph's context cannot be used after its recording");
  fail<CaptureError>(
      "a replay would not repeat this: while a Graph is recorded, arrays cannot be used on the host, "
      "or on any context but Context::current()");
}

Context::Context(Device device) : Context(shared_context(device)) {}

const Context& Context::current() {
  if (const Context* scoped = Scopes::innermost()) return *scoped;
  static const Context& fallback = default_context();
  return fallback;
}

Context Context::with_new_stream() const {
  if (!device().is_cuda()) return *this;
  return on_stream(state_->stream->gpu().create_stream(detail::StreamKind::non_blocking), memory());
}

Context Context::with_stream(StreamHandle stream) const {
  if (!device().is_cuda()) fail<ArgumentError>("a stream needs a CUDA context, got the CPU");
  constexpr std::uintptr_t kPerThreadStream = 2;
  if (reinterpret_cast<std::uintptr_t>(stream) == kPerThreadStream) {
    fail<ArgumentError>("cudaStreamPerThread names a different stream on each thread; use with_new_stream()");
  }
  return on_stream(state_->stream->gpu().borrow_stream(stream), memory());
}

Context Context::with_memory(std::shared_ptr<MemoryResource> memory) const {
  if (!memory) fail<ArgumentError>("'memory' must be a memory resource, got null");
  auto state = std::make_shared<ContextState>(*state_);
  state->memory = std::move(memory);
  return Context(std::move(state));
}

Device Context::device() const { return state_->device; }
const std::shared_ptr<MemoryResource>& Context::memory() const { return state_->memory; }

StreamHandle Context::stream() const {
  if (state_->stream && !state_->recording) state_->stream->before_foreign_work();
  return state_->handle;
}

void Context::synchronize() const {
  if (state_->recording) fail<CaptureError>("a stream cannot be waited for while a Graph is recorded");
  detail::before_any_use("synchronize");
  if (!state_->stream) return;
  detail::release_owners_after([&] { state_->stream->wait(detail::kLatest); });
  state_->stream->throw_unreported_fault();
}

ContextScope::ContextScope(const Context& context) : entry_(Scopes::begin(context)) {}
ContextScope::~ContextScope() { Scopes::end(entry_); }

}  // namespace ndops
