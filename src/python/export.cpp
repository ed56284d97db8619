// Arrays to other libraries, through DLPack and NumPy's `__array__`.
#include <dlpack/dlpack.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <algorithm>
#include <ndops/error.hpp>

#include "src/python/bindings.hpp"
#include "src/python/operands.hpp"

namespace ndops::python {
namespace {

using namespace nb::literals;
using Pair = std::pair<int, int>;

/// A tensor of either DLPack version, over the library's, which keeps the receiver's stream alive.
template <class Tensor>
struct Exported {
  static constexpr bool kIsVersioned = std::same_as<Tensor, DLManagedTensorVersioned>;
  static constexpr const char* kName = kIsVersioned ? "dltensor_versioned" : "dltensor";

  static nb::object capsule(DLManagedTensorVersioned* inner, std::shared_ptr<void> stream_owner) {
    auto* self = new Exported{Tensor{.dl_tensor = inner->dl_tensor}, inner, std::move(stream_owner)};
    if constexpr (kIsVersioned) self->tensor = *inner;
    self->tensor.manager_ctx = self;
    self->tensor.deleter = end;
    return nb::steal(PyCapsule_New(&self->tensor, kName, [](PyObject* unused) {
      if (PyCapsule_IsValid(unused, kName) != 0) end(static_cast<Tensor*>(PyCapsule_GetPointer(unused, kName)));
    }));
  }

  static void end(Tensor* tensor) {
    if (is_exiting()) return;  // the receiver may have destroyed its stream
    const std::unique_ptr<Exported> self(static_cast<Exported*>(tensor->manager_ctx));
    self->inner->deleter(self->inner);
  }

  Tensor tensor;
  DLManagedTensorVersioned* inner;
  std::shared_ptr<void> stream_owner;
};

Pair dlpack_device(const Array& self) {
  const Device device = self.home.context.device();
  return {device.is_cuda() ? kDLCUDA : kDLCPU, device.index};
}

HeldContext receiver_context(const Array& self, Pair device, std::optional<std::intptr_t> stream) {
  if (device.first == kDLCPU) return {nullptr, Context::cpu()};
  if (device.first != kDLCUDA) throw nb::buffer_error("an array can be exported only to the CPU or a CUDA GPU");
  if (stream == -1 && device == dlpack_device(self)) return self.home;  // the receiver orders its own work
  const auto handle = static_cast<std::uintptr_t>(std::max<std::intptr_t>(stream.value_or(1), 1));
  static const nb::handle kOwnerOf = from_package("ndops._foreign", "stream_owner").release();
  return context_on(Device::cuda(device.second), handle, handle > 1 ? kOwnerOf(handle, device.second) : nb::none());
}

nb::object to_capsule(const Array& self, std::optional<std::intptr_t> stream, std::optional<Pair> max_version,
                      std::optional<Pair> dl_device, std::optional<bool> copy) {
  if (!scopes().empty() && scopes().back().recording != nullptr)
    throw CaptureError("an array cannot be exported while a Graph is recorded");
  const Pair device = dl_device.value_or(dlpack_device(self));
  const bool is_versioned = max_version && max_version->first >= 1;
  const auto strides = self.elements.strides();
  const bool repeats = std::ranges::count(strides, 0) > 0, moves = device != dlpack_device(self);
  // Before 1.0, DLPack cannot mark a tensor as read-only.
  const bool must_copy = moves || (!is_versioned && (self.elements.is_read_only() || repeats));
  if (must_copy && copy == false) throw nb::buffer_error("the array cannot be exported that way without a copy");
  // Negative strides end the process in PyTorch, and CuPy and JAX do not expect them either.
  const bool copies =
      must_copy || copy.value_or(std::ranges::any_of(strides, [](std::int64_t step) { return step < 0; }));

  const HeldContext receiver = receiver_context(self, device, stream);
  DLManagedTensorVersioned* tensor = [&] {
    const WithoutGil unlocked;
    if (self.checks_indices) check_indices(self.elements);
    return to_dlpack(copies ? self.elements.to(receiver.context) : self.elements, receiver.context);
  }();
  if (copies) tensor->flags |= DLPACK_FLAG_BITMASK_IS_COPIED;
  return is_versioned ? Exported<DLManagedTensorVersioned>::capsule(tensor, receiver.stream_owner)
                      : Exported<DLManagedTensor>::capsule(tensor, receiver.stream_owner);
}

}  // namespace

void bind_export(nb::class_<Array>& array) {
  array
      .def("__dlpack__", to_capsule, nb::kw_only(), "stream"_a = nb::none(), "max_version"_a = nb::none(),
           "dl_device"_a = nb::none(), "copy"_a = nb::none(),
           "Shares the elements, in order with `stream`. An array that may hold a bad index is checked first.")
      .def("__dlpack_device__", dlpack_device)
      .def(
          "__array__",
          [](nb::handle self, nb::handle dtype, nb::handle copy) {
            return from_package("ndops._foreign", "to_numpy")(self, dtype, copy);
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none(),
          nb::sig("def __array__(self, dtype: typing.Any = None, copy: bool | None = None) -> "
                  "numpy.typing.NDArray[typing.Any]"))
      .def(
          "unchecked",
          [](Array self) {
            self.checks_indices = false;
            return self;
          },
          "A view that leaves through DLPack, or is written as `out`, with no wait to check for a bad index.");
}

}  // namespace ndops::python
