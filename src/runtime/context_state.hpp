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
  std::shared_ptr<Stream> stream;
  /// The stream's handle, which cannot change while a Context holds `retirement`.
  StreamHandle handle = nullptr;
  /// Shared by the contexts on this stream; retires it when the last one goes.
  std::shared_ptr<void> retirement;
  /// Set in the context on which a Graph is recorded. `handle` is then not `stream`'s, but the one being captured.
  std::shared_ptr<Recording> recording{};
};

/// Whether work on this context goes into a graph: a Graph, or the caller's own.
inline bool is_capturing(const ContextState& context) {
  return context.stream && context.stream->driver().is_capturing(context.handle);
}

/// Makes a context's GPU, if it has one, current while it lives.
class OnDevice {
 public:
  explicit OnDevice(const Context& context) {
    if (context.state().stream) enter(context.state());
  }

 private:
  void enter(const ContextState& context);

  std::optional<DeviceScope> scope_;
};

const Context& shared_cpu_context();

/// A context on a new stream of one of `driver`'s devices. Exported for the tests' simulated GPU.
NDOPS_API Context make_device_context(Driver& driver, int device);

}  // namespace ndops::detail
