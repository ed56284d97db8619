// Making arrays, and reaching their elements.
#include <cstring>
#include <ndops/ndarray.hpp>
#include <ndops/type_switch.hpp>

#include "shape/fail.hpp"
#include "shape/overlap.hpp"
#include "src/array/convert.hpp"
#include "src/array/making.hpp"
#include "src/graph/recording.hpp"
#include "src/registry/assign.hpp"

namespace ndops {

using detail::Access;
using detail::Buffer;

NDArray::NDArray(const Shape& shape, DType dtype, Order order) : layout_(shape, order), dtype_(dtype) {
  detail::check_is_dtype(dtype);
  buffer_ = std::make_shared<Buffer>(size() * size_of(dtype));
}

void NDArray::throw_moved_from() { fail<ArgumentError>("an array cannot be used after it has been moved from"); }

NDArray NDArray::empty(const Shape& shape, DType dtype, Order order) { return {shape, dtype, order}; }

NDArray NDArray::from_bytes(const Shape& shape, DType dtype, const void* values, std::size_t count) {
  NDArray array = empty(shape, dtype);
  if (count != static_cast<std::size_t>(array.size())) {
    fail<ShapeError>("shape {} needs {} values, got {}", shape, array.size(), count);
  }
  if (count > 0)
    std::memcpy(array.buffer_->allocate_unshared(detail::shared_cpu_context()), values, array.buffer_->bytes());
  // A replay would not put these values back.
  if (detail::current_recording != nullptr) array.buffer_->make_read_only();
  return array;
}

NDArray NDArray::scalar(Scalar value, DType dtype) {
  if (!value.fits(dtype)) fail<ArgumentError>("a number must fit the array's {}, got {}", dtype, to_string(value));
  return switch_dtype(dtype, [&]<class T>(T) { return scalar(value.visit([](auto v) { return convert<T>(v); })); });
}

NDArray NDArray::wrap(void* data, const ShapeInfo& layout, DType dtype, const Context& context,
                      std::shared_ptr<void> owner) {
  if (layout.size() == 0) return empty(layout.shape(), dtype);
  const int width = size_of(dtype);
  if (data == nullptr || reinterpret_cast<std::uintptr_t>(data) % width != 0) {
    fail<ArgumentError>("'data' must be an address aligned to the {} bytes of {}, got {}", width, dtype, data);
  }
  const auto [lowest, highest] = reach_of(layout);
  void* start = static_cast<std::byte*>(data) + lowest * width;
  return {std::make_shared<Buffer>(start, (highest - lowest + 1) * width, context, std::move(owner)), layout, dtype,
          -lowest};
}

const NDArray& NDArray::made_read_only() const {
  buffer_->make_read_only();
  return *this;
}

bool NDArray::is_read_only() const { return buffer()->is_read_only(); }

void NDArray::assign(const NDArray& source, const Context& context) const { detail::assign(*this, source, context); }

void NDArray::fill(Scalar value, const Context& context) const {
  assign(detail::constant(scalar(value, dtype_)), context);
}

NDArray NDArray::to(const Context& context) const {
  const bool can_go_direct = !context.device().is_cuda() || buffer()->can_be_on(context.device());
  return detail::dense_copy(can_go_direct ? *this : to(Context::cpu()), dtype_, context);
}

detail::Lease NDArray::lease(DType dtype, bool write, const Context& context) const {
  if (dtype != dtype_) fail<DTypeError>("a guard's element type must be the array's {}, got {}", dtype_, dtype);
  if (buffer()->needs_staging(context)) {
    if (write) fail<AccessError>("wrapped or exported memory has no write guard on the other side; use assign or fill");
    return to(context).lease(dtype, false, context);
  }
  const Device device = context.device();
  const Access access = write ? Access::write : Access::read;
  const detail::WorkOn scope(context);
  if (detail::Recording* recording = context.state().recording.get()) {
    return {buffer_, recording->use(buffer_, access) + offset_ * size_of(dtype_), layout_};
  }
  std::byte* start = buffer_->acquire_guard(context, access);
  const auto release = [buffer = buffer_, device, access](void*) { buffer->release_guard(device, access); };
  return {std::shared_ptr<void>(nullptr, release), start + offset_ * size_of(dtype_), layout_};
}

const NDArray& NDArray::only_element() const {
  if (size() != 1) fail<ShapeError>("item() needs an array of one element, got {}", shape());
  return *this;
}

void NDArray::copy_to_host(void* target, DType dtype) const {
  const Context cpu = Context::cpu();
  wrap(target, ShapeInfo(shape()), dtype, cpu).assign(*this, cpu);
}

}  // namespace ndops
