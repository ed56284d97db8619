#include <dlpack/dlpack.h>

#include <ndops/dlpack.hpp>

#include "shape/fail.hpp"
#include "shape/overlap.hpp"
#include "src/fusion/fusion.hpp"

namespace ndops {

using namespace detail;

namespace {

DLDataType to_dlpack(DType dtype) {
  return {traits_of(dtype).dlpack, static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

DType dtype_from(DLDataType given) {
  for (const DType dtype : kDTypes) {
    const DLDataType known = to_dlpack(dtype);
    if (known.code == given.code && known.bits == given.bits && given.lanes == 1) return dtype;
  }
  constexpr const char* kKinds[] = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  fail<DTypeError>("from_dlpack: the dtype {}{}{} (code {}) is not one that ndops supports",
                   given.code < std::size(kKinds) ? kKinds[given.code] : "float", given.bits,
                   given.lanes == 1 ? "" : text("x{}", given.lanes), given.code);
}

Device device_from(DLDevice device, const Context* chosen) {
  if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return Device::cpu();
  if (device.device_type == kDLCUDA) return Device::cuda(device.device_id);
  if (device.device_type == kDLCUDAManaged) {  // every GPU can reach it, and DLPack always gives its device as 0
    const Device wanted = (chosen != nullptr ? *chosen : Context::current()).device();
    return wanted.is_cuda() ? wanted : Device::cuda();
  }
  fail<DeviceError>("from_dlpack: the tensor must be on the CPU or a CUDA GPU, got device type {}",
                    static_cast<int>(device.device_type));
}

ShapeInfo layout_from(const DLTensor& tensor) {
  if (tensor.ndim < 0 || tensor.ndim > kMaxRank || (tensor.ndim > 0 && tensor.shape == nullptr)) {
    fail<ShapeError>("from_dlpack: the tensor must have a shape of rank 0 to {}, got rank {}", kMaxRank, tensor.ndim);
  }
  const Shape shape(std::span<const std::int64_t>(tensor.shape, tensor.ndim));
  if (tensor.strides == nullptr) return ShapeInfo(shape);
  return {shape, Dims(std::span<const std::int64_t>(tensor.strides, tensor.ndim))};
}

NDArray import(DLManagedTensorVersioned* given, const Context* chosen) {
  if (given == nullptr) fail<ArgumentError>("from_dlpack: 'tensor' must be a tensor, got null");
  const std::shared_ptr<DLManagedTensorVersioned> owner(given, [](DLManagedTensorVersioned* managed) {
    if (managed->deleter != nullptr) managed->deleter(managed);
  });
  if (given->version.major != DLPACK_MAJOR_VERSION) {
    fail<ArgumentError>("from_dlpack: the version must be 1.x, got {}.{}", given->version.major, given->version.minor);
  }
  const DLTensor& tensor = given->dl_tensor;
  const Device device = device_from(tensor.device, chosen);
  const Context context = chosen != nullptr ? *chosen : Context(device);
  if (context.device() != device) {
    fail<DeviceError>("from_dlpack: 'context' must be on the tensor's {}, got {}", to_string(device),
                      to_string(context.device()));
  }
  void* data = tensor.data != nullptr ? static_cast<std::byte*>(tensor.data) + tensor.byte_offset : nullptr;
  NDArray array = NDArray::wrap(data, layout_from(tensor), dtype_from(tensor.dtype), context, owner);
  if ((given->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) array.buffer()->make_read_only();
  return array;
}

/// What an exported tensor refers to, and keeps alive.
struct Export {
  Export(const NDArray& exported, const Context& on)
      : array(exported), shape(exported.shape()), strides(exported.strides()), context(on) {}

  DLManagedTensorVersioned managed;
  NDArray array;
  Shape shape;
  Dims strides;
  /// Keeps a borrowed stream in use, so that what follows the export follows the receiver's work too.
  Context context;

  static void end(DLManagedTensorVersioned* managed) {
    const std::unique_ptr<Export> self(static_cast<Export*>(managed->manager_ctx));
    const bool read_only = (managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
    detail::ignoring_errors([&] { self->array.buffer()->end_export(self->context.state(), read_only); });
  }
};

/// Brings the whole buffer to `context`'s side for as long as it is exported, and returns its start.
std::byte* begin_export(const NDArray& array, const Context& context, detail::Access access) {
  before_any_use("an export");
  if (current_fusion != nullptr) current_fusion->note_shared(array.buffer());
  detail::Buffer& buffer = *array.buffer();
  if (buffer.is_shared_elsewhere(context.state())) {
    fail<AccessError>(
        "an array that is wrapped or exported on the other side cannot be exported on {}; copy it with NDArray::to",
        to_string(context.device()));
  }
  const detail::ContextGuard scope(context);
  const detail::Region region(array);
  if (!context.device().is_cuda()) buffer.throw_if_faulty(region);
  detail::Claim view(buffer, region, access), rest(buffer, detail::Region({0, buffer.bytes()}), detail::Access::read);
  detail::Submission submission(context.state(), detail::Holder::exporter);
  submission.add(rest);
  submission.add(view);
  submission.begin();
  submission.commit();
  buffer.begin_export(context.state());
  return rest.data;
}

}  // namespace

NDArray from_dlpack(DLManagedTensorVersioned* tensor, const Context& context) { return import(tensor, &context); }
NDArray from_dlpack(DLManagedTensorVersioned* tensor) { return import(tensor, nullptr); }

DLManagedTensorVersioned* to_dlpack(const NDArray& array, const Context& context, const ToDlpackOptions& options) {
  if (context.state().recording) fail<CaptureError>("to_dlpack: an array cannot be exported while a Graph is recorded");
  const bool read_only = options.read_only || array.is_read_only() || overlaps_itself(array.shape_info());
  auto self = std::make_unique<Export>(array, context);
  std::byte* start = begin_export(array, context, read_only ? detail::Access::read : detail::Access::write);
  self->managed = {
      .version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
      .manager_ctx = self.get(),
      .deleter = Export::end,
      .flags = read_only ? DLPACK_FLAG_BITMASK_READ_ONLY : 0,
      // The offset goes in the address, as it does from NumPy and PyTorch: not every receiver reads `byte_offset`.
      .dl_tensor = {.data = array.size() > 0 ? start + array.offset() * size_of(array.dtype()) : nullptr,
                    .device = {context.device().is_cuda() ? kDLCUDA : kDLCPU, context.device().index},
                    .ndim = array.rank(),
                    .dtype = to_dlpack(array.dtype()),
                    .shape = self->shape.begin(),
                    .strides = self->strides.begin(),
                    .byte_offset = 0}};
  return &self.release()->managed;
}

void check_indices(const NDArray& array) {
  before_use(array, Access::read, "check_indices");
  array.buffer()->throw_if_faulty(Region(array));
}

}  // namespace ndops
