// Making arrays, and reaching their elements.
#include <cmath>
#include <cstring>
#include <ndops/ndarray.hpp>
#include <ndops/type_switch.hpp>

#include "shape/fail.hpp"
#include "shape/overlap.hpp"
#include "src/array/convert.hpp"
#include "src/array/making.hpp"
#include "src/array/missing_name.hpp"
#include "src/executor/assign.hpp"
#include "src/executor/staging.hpp"
#include "src/fusion/fusion.hpp"
#include "src/graph/recording.hpp"
#include "src/memory/submission.hpp"

namespace ndops {

using namespace detail;

namespace {

/// A guard's claim. The work that it stands for is the user's, and is recorded when the last copy of the guard goes.
class GuardClaim {
 public:
  GuardClaim(NDArray array, Access access, const Context& context)
      : array_(std::move(array)), context_(context), claim_(array_, access) {
    submission_.add(claim_);
    submission_.begin();
  }
  ~GuardClaim() {
    detail::ignoring_errors([&] { submission_.commit(); });
  }
  GuardClaim(const GuardClaim&) = delete;
  GuardClaim& operator=(const GuardClaim&) = delete;

  std::byte* buffer_start() const { return claim_.data; }

 private:
  NDArray array_;
  Context context_;
  detail::Claim claim_;
  detail::Submission submission_{context_.state(), detail::Holder::guard};
};

/// Throws unless the integer `dtype` holds every element of a host array, once any fraction is dropped.
void check_elements_fit(const NDArray& array, DType dtype) {
  switch_dtype(array.dtype(), [&]<class T>(T) {
    for (const T element : array.read<T>()) {
      if (!detail::truncates_into(element, dtype)) {
        fail<DTypeError>("an element must fit {}, got {}; cast the array to wrap or saturate it", dtype,
                         to_string(Scalar(element)));
      }
    }
  });
}

}  // namespace

NDArray::NDArray(const Shape& shape, DType dtype, Order order) : layout_(shape, order), dtype_(dtype) {
  detail::check_is_dtype(dtype);
  buffer_ = std::make_shared<Buffer>(layout_.size() * size_of(dtype));
}

void NDArray::throw_unusable() const {
  if (const auto* missing = std::get_deleter<detail::MissingName>(buffer_)) missing->throw_error();
  fail<ArgumentError>("an array cannot be used after it has been moved from");
}

NDArray NDArray::empty(const Shape& shape, DType dtype, Order order) { return {shape, dtype, order}; }

NDArray NDArray::from_bytes(const Shape& shape, DType dtype, const void* values, std::size_t count) {
  NDArray array = empty(shape, dtype);
  if (count != static_cast<std::size_t>(array.size())) {
    fail<ShapeError>("shape {} needs {} values, got {}", shape, array.size(), count);
  }
  Buffer& buffer = *array.buffer_;
  if (count > 0) std::memcpy(buffer.allocate_unshared(detail::shared_cpu_context().state()), values, buffer.bytes());
  // A replay would not put these values back.
  if (detail::current_recording != nullptr) array.buffer_->make_read_only();
  return array;
}

NDArray NDArray::scalar(Scalar value, DType dtype) {
  if (!value.fits(dtype)) fail<ArgumentError>("a number must fit the array's {}, got {}", dtype, to_string(value));
  if (!is_real(dtype)) {
    const double number = value.visit([](auto v) { return static_cast<double>(v); });
    const auto narrow = static_cast<float>(number);
    if (dtype == DType::float8_e4m3) return scalar(float8_e4m3(narrow));
    if (dtype == DType::float8_e5m2) return scalar(float8_e5m2(narrow));
    if (dtype == DType::complex64) return from_bytes({}, dtype, std::array{narrow, 0.0F}.data(), 1);
    return from_bytes({}, dtype, std::array{number, 0.0}.data(), 1);
  }
  return switch_dtype(dtype, [&]<class T>(T) { return scalar(value.visit([](auto v) { return convert<T>(v); })); });
}

NDArray NDArray::wrap(void* data, const ShapeInfo& layout, DType dtype, const Context& context,
                      std::shared_ptr<void> owner) {
  if (layout.size() == 0) return empty(layout.shape(), dtype);
  const int width = traits_of(dtype).bytes;
  if (data == nullptr || reinterpret_cast<std::uintptr_t>(data) % width != 0) {
    fail<ArgumentError>("'data' must be an address aligned to the {} bytes of {}, got {}", width, dtype, data);
  }
  const auto [lowest, highest] = reach_of(layout);
  void* start = static_cast<std::byte*>(data) + lowest * width;
  auto buffer = std::make_shared<Buffer>(start, (highest - lowest + 1) * width, context, std::move(owner));
  if (current_fusion != nullptr) current_fusion->note_shared(buffer);
  return {std::move(buffer), layout, dtype, -lowest};
}

const NDArray& NDArray::made_read_only() const {
  buffer_->make_read_only();
  return *this;
}

bool NDArray::is_read_only() const { return buffer()->is_read_only(); }

void NDArray::assign(const NDArray& source, const Context& context) const { detail::assign(*this, source, context); }

void NDArray::fill(Scalar value, const Context& context) const {
  assign(detail::constant(scalar(value, dtype())), context);
}

NDArray NDArray::to(const Context& context) const {
  const bool can_go_direct = !context.device().is_cuda() || buffer()->can_be_on(context.device());
  return detail::dense_copy(can_go_direct ? *this : to(Context::cpu()), dtype_, context);
}

detail::Lease NDArray::lease(DType dtype, bool write, const Context& context) const {
  if (dtype != usable().dtype_)
    fail<DTypeError>("a guard's element type must be the array's {}, got {}", dtype_, dtype);
  const detail::ContextState& state = context.state();
  const Access access = write ? Access::write : Access::read;
  detail::before_use(*this, access, "a guard");
  const detail::ContextGuard scope(context);
  const auto first_element = [&](std::byte* start) { return start ? start + offset_ * size_of(dtype_) : nullptr; };
  if (state.recording && !state.stream) detail::ContextGuard::throw_outside_recording();

  if (buffer()->is_shared_elsewhere(state) || (!write && size() > 0 && !buffer_->fits(state))) {
    if (write) fail<AccessError>("wrapped or exported memory has no write guard on the other side; use assign or fill");
    return to(context).lease(dtype, false, context);
  }
  if (state.recording) {
    detail::Tape::Step step;
    std::byte* start = state.recording->use(step, *this, access);
    state.recording->add(std::move(step));
    return {buffer_, first_element(start), layout_};
  }
  if (size() == 0) buffer_->check_guards({}, access);
  const auto claim = std::make_shared<GuardClaim>(*this, access, context);
  return {claim, first_element(claim->buffer_start()), layout_};
}

const NDArray& NDArray::only_element() const {
  if (size() != 1) fail<ShapeError>("item() needs an array of one element, got {}", shape());
  return *this;
}

void NDArray::copy_to_host(void* target, DType dtype) const {
  const Context& cpu = detail::shared_cpu_context();
  const NDArray result = wrap(target, ShapeInfo(shape()), dtype, cpu);
  if (is_float8(dtype_) && is_integer(dtype)) return dense_copy(*this, DType::float32, cpu).copy_to_host(target, dtype);
  if (!is_integer(dtype) || is_complex(dtype_) || lossless_dtype(dtype_, dtype) == dtype)
    return result.assign(*this, cpu);
  const NDArray on_host = detail::readable_on_host(*this);
  check_elements_fit(on_host, dtype);
  result.assign(on_host, cpu);
}

}  // namespace ndops
