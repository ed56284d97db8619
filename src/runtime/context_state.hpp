#pragma once

#include <ndops/context.hpp>
#include <optional>

#include "src/runtime/stream.hpp"

namespace ndops::detail {

class Recording;

struct ContextState {
  Device device;
  std::shared_ptr<MemoryResource> memory;
  /// Null on the CPU.
  std::shared_ptr<Stream> stream{};
  StreamHandle handle = nullptr;
  /// Keeps `handle` valid.
  std::shared_ptr<void> lease{};
  /// Set in the context on which a Graph is recorded. `handle` is then not `stream`'s, but the one being captured.
  std::shared_ptr<Recording> recording{};
};

/// Whether work on this context goes into a graph: a Graph, or the caller's own.
inline bool is_capturing(const ContextState& context) {
  return context.recording || (context.stream && context.stream->driver().is_capturing(context.handle));
}

/// The Graph that this thread is recording, or null.
inline thread_local const Recording* current_recording = nullptr;

/// Opens any work on a context. It checks that a recording does not forbid the work, and makes the context's GPU, if it
/// has one, current while it lives.
class ContextGuard {
 public:
  explicit ContextGuard(const Context& context) {
    const ContextState& state = context.state();
    if (state.recording.get() != current_recording) throw_outside_recording();
    if (state.stream) scope_.emplace(state.stream->driver(), state.device.index);
  }

  [[noreturn]] static void throw_outside_recording();

 private:
  std::optional<DeviceScope> scope_;
};

const Context& shared_cpu_context();

/// A context on a new stream of a GPU, with its default memory.
Context on_new_stream(Gpu& gpu, StreamKind kind);

// These two are exported for the tests' simulated GPU.

/// Starts one of `driver`'s devices, and returns a context on it.
NDOPS_API Context make_device_context(const std::shared_ptr<Driver>& driver, int device);
/// The first GPU, or the CPU if the machine has none. Throws if there is one that cannot be used.
NDOPS_API Device device_by_default(Driver* driver);

}  // namespace ndops::detail
