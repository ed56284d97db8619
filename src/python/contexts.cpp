// Where and when ops run: contexts, `with` blocks, graphs and fused calls.
#include <nanobind/stl/string.h>

#include <mutex>
#include <ndops/cpu.hpp>
#include <ndops/error.hpp>
#include <ndops/fuse.hpp>
#include <ndops/graph.hpp>

#include "src/python/bindings.hpp"
#include "src/python/operands.hpp"

namespace ndops::python {

using namespace nb::literals;

HeldContext context_from(nb::handle device) {
  if (nb::isinstance<HeldContext>(device)) return nb::cast<HeldContext>(device);
  return {nullptr, Context(Device::parse(nb::str(device).c_str()))};
}

HeldContext context_on(Device device, std::uintptr_t stream, nb::object owner) {
  const Context shared(device);
  if (stream <= 1) return {nullptr, shared};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python gives streams as numbers
  return {shared_owner(std::move(owner)), shared.with_stream(reinterpret_cast<StreamHandle>(stream))};
}

namespace {

class PythonGraph {
 public:
  PythonGraph(const nb::callable& work, nb::handle device)
      : held_(context_from(device)), graph_([&] { return record(work); }, held_.context) {}

  nb::object replay() {
    const nb::object results = results_;
    const WithoutGil unlocked;
    const std::scoped_lock lock(replaying_);
    graph_.replay();
    for (const NDArray& lent : operands_.lent_outputs) check_indices(lent);
    return results;
  }

 private:
  /// The results are kept as the objects that `work` returned, in whatever container.
  Arrays record(const nb::callable& work) {
    scopes().push_back({held_, &operands_});
    const std::shared_ptr<void> leave(nullptr, [](void*) { scopes().pop_back(); });
    results_ = work();
    return {};
  }

  HeldContext held_;
  RecordedOperands operands_;
  nb::object results_;
  std::mutex replaying_;
  Graph graph_;
};

/// The kernels that are left when `work` returns run without the GIL.
nb::object call_fused(const nb::callable& work) {
  nb::object results;
  std::optional<WithoutGil> unlocked;
  fuse([&] {
    results = work();
    unlocked.emplace();
  })();
  unlocked.reset();
  release_pending();
  return results;
}

HeldContext with_stream(const HeldContext& self, const nb::object& stream) {
  const auto handle = nb::cast<std::uintptr_t>(from_package("ndops._foreign", "stream_handle")(stream));
  if (!self.context.device().is_cuda()) throw ArgumentError("a stream needs a CUDA context, got the CPU");
  return context_on(self.context.device(), handle, stream);
}

void leave_scope(const HeldContext& self, const nb::args& /*exception*/) {
  if (scopes().empty() || scopes().back().recording != nullptr ||
      &scopes().back().held.context.state() != &self.context.state())
    throw ArgumentError("'with' blocks of contexts must end on their own thread, the innermost first");
  scopes().pop_back();
}

nb::typed<nb::dict, nb::str, nb::int_> memory_statistics(const HeldContext& self) {
  const MemoryStatistics statistics = self.context.memory()->statistics();
  nb::dict result;
  result["used_bytes"] = statistics.used_bytes;
  result["peak_bytes"] = statistics.peak_bytes;
  result["cached_bytes"] = statistics.cached_bytes;
  return result;
}

}  // namespace

void bind_contexts(nb::module_& module) {
  nb::class_<HeldContext>(
      module, "Context",
      "A device and a stream. In a `with` block, this thread's ops run there, wherever their inputs are.")
      .def(
          "__init__", [](HeldContext* self, nb::handle device) { new (self) HeldContext(context_from(device)); },
          "device"_a, nb::sig("def __init__(self, device: str) -> None"),
          "The shared context of 'cpu', 'cuda' or 'cuda:N'.")
      .def_prop_ro(
          "device", [](const HeldContext& self) { return to_string(self.context.device()); }, "'cpu' or 'cuda:N'.")
      .def_prop_ro(
          "stream", [](const HeldContext& self) { return reinterpret_cast<std::uintptr_t>(self.context.stream()); },
          "The stream's handle, which is 0 on the CPU.")
      .def(
          "with_new_stream",
          [](const HeldContext& self) { return HeldContext{nullptr, self.context.with_new_stream()}; },
          "The same device with a stream of its own.")
      .def("with_stream", with_stream, "stream"_a,
           "The same device on a stream of PyTorch's or CuPy's, or on a handle that outlives its arrays.")
      .def(
          "synchronize",
          [](const HeldContext& self) {
            {
              const WithoutGil unlocked;
              self.context.synchronize();
            }
            release_pending();
          },
          "Waits for the stream. Raises IndexError for a bad index of this thread's that no read has reported.")
      .def("memory_statistics", memory_statistics, "The device's used_bytes, peak_bytes and cached_bytes.")
      .def(
          "trim", [](const HeldContext& self) { self.context.memory()->trim(); }, nb::call_guard<WithoutGil>(),
          "Gives the device's cached memory back to the system.")
      .def("__enter__",
           [](nb::handle_t<HeldContext> self) {
             scopes().push_back({nb::cast<HeldContext>(self)});
             return self;
           })
      .def("__exit__", leave_scope, nb::sig("def __exit__(self, *exception: object) -> None"))
      .def("__repr__", [](const HeldContext& self) { return "Context('" + to_string(self.context.device()) + "')"; });

  nb::class_<PythonGraph>(module, "Graph",
                          "Op calls that are recorded once, and then replayed: on a GPU, in one launch.")
      .def(nb::init<const nb::callable&, nb::handle>(), "work"_a, "device"_a,
           nb::sig("def __init__(self, work: typing.Callable[[], object], device: str | Context) -> None"),
           "Calls `work` once, to record its ops, which do not run yet.")
      .def("replay", &PythonGraph::replay, nb::sig("def replay(self) -> typing.Any"),
           "Runs the ops on what their inputs now hold. Returns what `work` did, whose arrays each replay overwrites.");

  module.def("_call_fused", call_fused, "work"_a,
             nb::sig("def _call_fused(work: typing.Callable[[], typing.Any]) -> typing.Any"));
  module.def("cuda_device_count", cuda_device_count, nb::call_guard<WithoutGil>(),
             "The number of usable GPUs: 0 without a driver, or in a build without CUDA.");
  module.def("cpu_threads", cpu_threads, "The most threads that a CPU op uses.");
  module.def("set_cpu_threads", set_cpu_threads, "count"_a, "Sets that number. 0 restores the default.");
}

}  // namespace ndops::python
