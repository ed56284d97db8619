#pragma once

#include <cstdint>
#include <memory>
#include <ndops/memory_resource.hpp>
#include <string>
#include <string_view>

namespace NDOPS_API ndops {

struct Device {
  enum class Kind : std::uint8_t { cpu, cuda };

  Kind kind = Kind::cpu;
  int index = 0;

  /// The host.
  static constexpr Device cpu() { return {}; }
  /// A GPU, by CUDA's number for it.
  static constexpr Device cuda(int index = 0) { return {Kind::cuda, index}; }
  /// Reads "cpu", "cuda" or "cuda:N".
  static Device parse(std::string_view text);

  /// Whether it is a GPU.
  constexpr bool is_cuda() const { return kind == Kind::cuda; }
  friend bool operator==(Device, Device) = default;
};

/// "cpu" or "cuda:N".
std::string to_string(Device device);

/// The number of usable GPUs: 0 without a driver, or in a build without CUDA.
int cuda_device_count();
/// A GPU's name, architecture and memory: "NVIDIA H100 80GB HBM3, sm_90, 79 GiB".
std::string cuda_device_description(int index);
/// The GPU architectures that the library has code for, in CMake's words: "90-real, 75-virtual". Empty without CUDA.
std::string_view cuda_architectures();

namespace detail {
struct ContextState;
template <class T>
struct ScopeEntry;
}  // namespace detail

/// Where ops run: a device, a stream and a memory resource. Copies share all three.
class Context {
 public:
  /// The device's shared context, whose work is ordered with CUDA's default stream. Throws DeviceError if there is no
  /// such device.
  explicit Context(Device device);
  /// A move is a copy, so a context is never empty.
  Context(const Context&) = default;
  Context& operator=(const Context&) = default;
  ~Context() = default;

  /// The host's shared context.
  static Context cpu() { return Context(Device::cpu()); }
  /// A GPU's shared context.
  static Context cuda(int index = 0) { return Context(Device::cuda(index)); }

  /// What a call uses when it names no context: this thread's innermost ContextScope, else the device in the
  /// NDOPS_DEVICE environment variable, else the first GPU, else the CPU. Throws DeviceError if CUDA is there but
  /// cannot start.
  static const Context& current();

  /// The same device and memory with a stream of its own. The CPU has no streams, so there it changes nothing.
  Context with_new_stream() const;
  /// The same device and memory on the caller's stream, which must outlive the result and its copies.
  Context with_stream(StreamHandle stream) const;
  /// The same device and stream, allocating from `memory`.
  Context with_memory(std::shared_ptr<MemoryResource> memory) const;

  /// Where its ops run.
  Device device() const;
  /// The stream on which they are queued. Null on the CPU.
  StreamHandle stream() const;
  /// What allocates their results and their scratch.
  const std::shared_ptr<MemoryResource>& memory() const;

  /// Waits for everything queued on the stream. Throws IndexError if an op that this thread queued there met an index
  /// out of range, and no read has reported that yet.
  void synchronize() const;

  /// For the library's own use, as `state` is.
  explicit Context(std::shared_ptr<const detail::ContextState> state) : state_(std::move(state)) {}
  const detail::ContextState& state() const { return *state_; }

 private:
  std::shared_ptr<const detail::ContextState> state_;
};

/// Makes a context current on this thread while it lives. This is how operators such as `a + b` are given one.
class ContextScope {
 public:
  /// Makes `context` current.
  explicit ContextScope(const Context& context);
  ~ContextScope();
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;

 private:
  detail::ScopeEntry<Context>* entry_;
};

}  // namespace NDOPS_API ndops
