// Arrays from other libraries, through DLPack, and from Python's own objects.
#include <dlpack/dlpack.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include <complex>
#include <ndops/dlpack.hpp>
#include <ndops/error.hpp>
#include <ndops/type_switch.hpp>

#include "src/python/bindings.hpp"

namespace ndops::python {
namespace {

using namespace nb::literals;

struct Delete {
  template <class Tensor>
  void operator()(Tensor* tensor) const {
    if (tensor->deleter != nullptr) tensor->deleter(tensor);
  }
};
using OwnedTensor = std::unique_ptr<DLManagedTensorVersioned, Delete>;

/// The same tensor, with a deleter that any thread may call. One from before DLPack 1.0 cannot say whether it may be
/// written, so it may not.
template <class Tensor>
OwnedTensor adopt(Tensor* lent) {
  const auto release = [](DLManagedTensorVersioned* self) {
    release_later([](void* tensor) { Delete{}(static_cast<Tensor*>(tensor)); }, self->manager_ctx);
    delete self;
  };
  OwnedTensor tensor(
      new DLManagedTensorVersioned{{1, 0}, lent, release, DLPACK_FLAG_BITMASK_READ_ONLY, lent->dl_tensor});
  if constexpr (std::same_as<Tensor, DLManagedTensorVersioned>) {
    if (lent->version.major != DLPACK_MAJOR_VERSION) throw ArgumentError("an array's DLPack version must be 1.x");
    tensor->flags = lent->flags;
  }
  return tensor;
}

OwnedTensor take_from_capsule(const nb::object& capsule) {
  const bool is_versioned = PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned") != 0;
  void* tensor = PyCapsule_GetPointer(capsule.ptr(), is_versioned ? "dltensor_versioned" : "dltensor");
  if (tensor == nullptr) nb::raise_python_error();
  PyCapsule_SetName(capsule.ptr(), is_versioned ? "used_dltensor_versioned" : "used_dltensor");
  return is_versioned ? adopt(static_cast<DLManagedTensorVersioned*>(tensor))
                      : adopt(static_cast<DLManagedTensor*>(tensor));
}

bool is_on_gpu(int device_type) { return device_type == kDLCUDA || device_type == kDLCUDAManaged; }

Array array_over(OwnedTensor tensor, const HeldContext& home) {
  return {.home = home, .elements = from_dlpack(tensor.release(), home.context), .is_lent = true};
}

/// DLPack's table of C functions, which is quicker than `__dlpack__` and names the producer's current stream.
const DLPackExchangeAPI* exchange_api(nb::handle source) {
  const nb::object capsule = nb::getattr(source.type(), "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") == 0) return nullptr;
  const auto* api = static_cast<const DLPackExchangeAPI*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  return api->header.version.major == DLPACK_MAJOR_VERSION ? api : nullptr;
}

Array import_by_table(const DLPackExchangeAPI& api, nb::handle source) {
  DLManagedTensorVersioned* lent = nullptr;
  if (api.managed_tensor_from_py_object_no_sync(source.ptr(), &lent) != 0) nb::raise_python_error();
  OwnedTensor tensor = adopt(lent);
  const DLDevice device = tensor->dl_tensor.device;
  if (!is_on_gpu(device.device_type)) return array_over(std::move(tensor), {nullptr, Context::cpu()});
  void* stream = nullptr;
  if (api.current_work_stream(device.device_type, device.device_id, &stream) != 0) nb::raise_python_error();
  const auto handle = reinterpret_cast<std::uintptr_t>(stream);
  static const nb::handle kOwnerOf = from_package("ndops._foreign", "stream_owner").release();
  nb::object owner = handle > 1 ? kOwnerOf(handle, device.device_id) : nb::none();
  return array_over(std::move(tensor), context_on(Device::cuda(device.device_id), handle, std::move(owner)));
}

Array import_by_method(nb::handle source) {
  const auto [device_type, index] = nb::cast<std::pair<int, int>>(source.attr("__dlpack_device__")());
  HeldContext home{nullptr, Context::cpu()};
  nb::object stream = nb::none();
  if (is_on_gpu(device_type)) {
    const auto [handle, owner] = nb::cast<std::pair<std::uintptr_t, nb::object>>(
        from_package("ndops._foreign", "current_stream")(source, index));
    home = context_on(Device::cuda(index), handle, owner);
    stream = nb::cast(reinterpret_cast<std::uintptr_t>(home.context.stream()));
  }
  static const nb::handle kCapsuleOf = from_package("ndops._foreign", "capsule_of").release();
  return array_over(take_from_capsule(kCapsuleOf(source, stream)), home);
}

/// DLPack would drop what these objects hold besides their elements.
void refuse_hidden_state(nb::handle source) {
  if (nb::getattr(source, "requires_grad", Py_False).is(Py_True)) {
    throw ArgumentError(
        "a tensor that requires gradients is refused, since ndops computes none and the result would be cut "
        "from the graph; pass tensor.detach()");
  }
  if (nb::hasattr(source, "is_neg") && source.attr("is_neg")().is(Py_True))
    throw ArgumentError("a tensor whose negation is pending is refused; pass tensor.resolve_neg()");
  if (nb::hasattr(source, "is_conj") && source.attr("is_conj")().is(Py_True))
    throw ArgumentError("a tensor whose conjugation is pending is refused; pass tensor.resolve_conj()");
  if (nb::hasattr(source, "fill_value"))
    throw ArgumentError("a masked array is refused, since its mask would be lost; pass array.filled(value)");
}

/// An array with memory of its own, which a Graph can upload.
Array copy_of(nb::handle source) {
  const nb::object dense = from_package("ndops._foreign", "as_numpy")(source);
  OwnedTensor tensor = take_from_capsule(from_package("ndops._foreign", "capsule_of")(dense, nb::none()));
  const void* data = tensor->dl_tensor.data;
  const NDArray lent = from_dlpack(tensor.release(), Context::cpu());
  const auto copy = [&]<class T>(T) {
    return NDArray::from(lent.shape(), std::span(static_cast<const T*>(data), static_cast<std::size_t>(lent.size())));
  };
  return {.home = {nullptr, Context::cpu()},
          .elements = lent.dtype() == DType::complex64    ? copy(std::complex<float>())
                      : lent.dtype() == DType::complex128 ? copy(std::complex<double>())
                                                          : switch_dtype(lent.dtype(), copy)};
}

}  // namespace

Array import_dlpack(nb::handle source) {
  if (nb::isinstance<Array>(source)) return nb::cast<Array>(source);
  if (!nb::hasattr(source, "__dlpack__"))
    throw DTypeError("expected an array with __dlpack__, got " + class_name(source));
  refuse_hidden_state(source);
  const DLPackExchangeAPI* api = exchange_api(source);
  return api != nullptr ? import_by_table(*api, source) : import_by_method(source);
}

Array import_array(nb::handle source) {
  static const nb::handle kNeedsCopy = from_package("ndops._foreign", "needs_copy").release();
  return kNeedsCopy(source).is(Py_True) ? copy_of(source) : import_dlpack(source);
}

nb::object read_as(nb::handle source, DType dtype) {
  if (!is_integer(dtype) || nb::hasattr(source, "__dlpack__")) return nb::borrow(source);
  return from_package("ndops._foreign", "as_numpy")(source, std::string(to_string(dtype)));
}

}  // namespace ndops::python
