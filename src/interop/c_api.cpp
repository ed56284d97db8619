#include <ndops/c_api.h>

#include <algorithm>
#include <array>
#include <ndops/dlpack.hpp>
#include <ndops/registry.hpp>

#include "shape/fail.hpp"
#include "src/array/bytes.hpp"
#include "src/array/making.hpp"
#include "src/interop/op_json.hpp"

using namespace ndops;
using namespace ndops::detail;

// NOLINTBEGIN(readability-identifier-naming): C's names
struct ndops_array {
  NDArray value;
  /// Set if it stands for a plain number.
  std::optional<Scalar> number{};
};
struct ndops_context {
  Context value;
};
// NOLINTEND(readability-identifier-naming)

namespace {

/// Of a fixed size, so that recording a failure cannot fail.
thread_local std::array<char, 1024> last_error{};
thread_local std::string last_json;

template <class... Errors>
ndops_status status_among(const std::exception& error) {
  const std::array matches{dynamic_cast<const Errors*>(&error) != nullptr...};
  return static_cast<ndops_status>(NDOPS_ARGUMENT_ERROR + std::ranges::find(matches, true) - matches.begin());
}

ndops_status failed(ndops_status status, std::string_view message) {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return status;
}

template <class F>
ndops_status guarded(F f) noexcept try {
  f();
  return NDOPS_OK;
} catch (const std::bad_alloc&) {
  return failed(NDOPS_OUT_OF_MEMORY_ERROR, "ndops: out of host memory");
} catch (const std::exception& error) {
  return failed(status_among<ArgumentError, DTypeError, ShapeError, AxisError, IndexError, AccessError, DeviceError,
                             FileError, OutOfMemoryError>(error),
                error.what());
} catch (...) {
  return failed(NDOPS_OTHER_ERROR, "ndops: an op threw something other than an exception");
}

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) fail<ArgumentError>("'{}' must not be null", name);
  return pointer;
}

template <class T>
std::span<T> list_of(T* first, std::size_t count, const char* name) {
  return {count > 0 ? required(first, name) : first, count};
}

/// Sets `*result` to what `make` returns. It is checked first, so that nothing is made in vain.
template <class T, class Make>
ndops_status deliver(T* result, const char* name, Make make) {
  return guarded([&] {
    T& place = *required(result, name);
    place = make();
  });
}

const Context& context_of(const ndops_context* context) {
  return context != nullptr ? context->value : Context::current();
}

Dims dims_of(int rank, const std::int64_t* values, const char* name) {
  if (rank < 0 || rank > kMaxRank) fail<ShapeError>("'rank' must be from 0 to {}, got {}", kMaxRank, rank);
  return Dims(list_of(values, rank, name));
}

/// C aligns a complex number only as it does a part, so those are copied as bytes.
NDArray as_copied(const NDArray& x) {
  return is_complex(x.dtype()) ? bytes_of(x.shape_info().is_dense() ? x : x.to(Context::cpu())) : x;
}

/// A dense array over the caller's host memory.
NDArray on_host(const void* values, const NDArray& like) {
  return NDArray::wrap(const_cast<void*>(values), ShapeInfo(like.shape()), like.dtype(), Context::cpu());
}

Attributes attributes_from(std::span<const char* const> settings) {
  Attributes attributes;
  for (const char* given : settings) attributes.push_back(NamedAttribute::parse(required(given, "attributes[i]")));
  return attributes;
}

Arrays arrays_from(std::span<ndops_array* const> handles, const char* name) {
  Arrays arrays;
  for (const ndops_array* handle : handles) arrays.push_back(required(handle, name)->value);
  return arrays;
}

std::vector<Argument> arguments_from(std::span<ndops_array* const> handles) {
  std::vector<Argument> arguments;
  for (const ndops_array* handle : handles) {
    if (handle == nullptr) arguments.emplace_back();
    else if (handle->number) arguments.emplace_back(*handle->number);
    else arguments.emplace_back(handle->value);
  }
  return arguments;
}

ndops_status make_number(Scalar value, ndops_array** number) {
  return deliver(number, "number",
                 [&] { return new ndops_array{detail::constant(NDArray::scalar(value, value.dtype())), value}; });
}

}  // namespace

const char* ndops_last_error() { return last_error.data(); }
const char* ndops_version() { return NDOPS_VERSION; }

ndops_status ndops_context_create(const char* device, ndops_context** context) {
  return deliver(context, "context",
                 [&] { return new ndops_context{Context(Device::parse(required(device, "device")))}; });
}

ndops_status ndops_context_with_stream(const ndops_context* base, void* stream, ndops_context** context) {
  return deliver(context, "context",
                 [&] { return new ndops_context{context_of(base).with_stream(static_cast<StreamHandle>(stream))}; });
}

ndops_status ndops_context_stream(const ndops_context* context, void** stream) {
  return deliver(stream, "stream", [&] { return context_of(context).stream(); });
}

ndops_status ndops_context_synchronize(const ndops_context* context) {
  return guarded([&] { context_of(context).synchronize(); });
}

void ndops_context_free(ndops_context* context) { delete context; }

ndops_status ndops_array_create(const char* dtype, int rank, const int64_t* shape, const void* values,
                                ndops_array** array) {
  return deliver(array, "array", [&] {
    const NDArray result = NDArray::empty(dims_of(rank, shape, "shape"), parse_dtype(required(dtype, "dtype")));
    const NDArray target = as_copied(result);
    if (values != nullptr) target.assign(on_host(values, target), Context::cpu());
    return new ndops_array{result};
  });
}

ndops_status ndops_array_wrap(const char* dtype, int rank, const int64_t* shape, const int64_t* strides, void* data,
                              const ndops_context* context, void (*deleter)(void*), void* owner, ndops_array** array) {
  return deliver(array, "array", [&] {
    const Shape extents = dims_of(rank, shape, "shape");
    const ShapeInfo layout = strides != nullptr ? ShapeInfo(extents, dims_of(rank, strides, "")) : ShapeInfo(extents);
    struct Release {
      ~Release() {
        if (deleter != nullptr) deleter(owner);
      }
      void (*deleter)(void*);
      void* owner;
    };
    const auto release = deleter != nullptr ? std::make_shared<Release>(nullptr, owner) : nullptr;
    auto* result = new ndops_array{
        NDArray::wrap(data, layout, parse_dtype(required(dtype, "dtype")), context_of(context), release)};
    if (release) release->deleter = deleter;  // only now that nothing can fail
    return result;
  });
}

ndops_status ndops_number_from_int64(int64_t value, ndops_array** number) { return make_number(value, number); }
ndops_status ndops_number_from_double(double value, ndops_array** number) { return make_number(value, number); }

ndops_status ndops_array_read(const ndops_array* array, void* values, size_t bytes) {
  return guarded([&] {
    const NDArray& source = required(array, "array")->value;
    const auto wanted = static_cast<std::size_t>(source.size() * size_of(source.dtype()));
    if (bytes != wanted) {
      fail<ArgumentError>("'bytes' must be {} for {} {}, got {}", wanted, source.dtype(), source.shape(), bytes);
    }
    const NDArray copied = as_copied(source);
    on_host(values, copied).assign(copied, Context::cpu());
  });
}

void ndops_array_free(ndops_array* array) { delete array; }

// NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals
const char* ndops_array_dtype(const ndops_array* a) { return a ? to_string(a->value.dtype()).data() : nullptr; }
int ndops_array_rank(const ndops_array* a) { return a ? a->value.rank() : -1; }
const int64_t* ndops_array_shape(const ndops_array* a) { return a ? a->value.shape().begin() : nullptr; }
const int64_t* ndops_array_strides(const ndops_array* a) { return a ? a->value.strides().begin() : nullptr; }
int64_t ndops_array_size(const ndops_array* a) { return a ? a->value.size() : -1; }

ndops_status ndops_array_from_dlpack(DLManagedTensorVersioned* tensor, const ndops_context* context,
                                     ndops_array** array) {
  return guarded([&] {
    const NDArray result = context != nullptr ? from_dlpack(tensor, context->value) : from_dlpack(tensor);
    ndops_array*& place = *required(array, "array");
    place = new ndops_array{result};
  });
}

ndops_status ndops_array_to_dlpack(const ndops_array* array, const ndops_context* context, int read_only,
                                   DLManagedTensorVersioned** tensor) {
  return deliver(tensor, "tensor",
                 [&] { return to_dlpack(required(array, "array")->value, context_of(context), {read_only != 0}); });
}

ndops_status ndops_execute(const char* op, ndops_array* const* inputs, size_t input_count,
                           const char* const* attributes, size_t attribute_count, ndops_array** outputs,
                           size_t output_count, const ndops_context* context) {
  return guarded([&] {
    const std::span places = list_of(outputs, output_count, "outputs");
    const bool supplied = std::ranges::any_of(places, [](const ndops_array* place) { return place != nullptr; });
    const Arrays results = execute(required(op, "op"), arguments_from(list_of(inputs, input_count, "inputs")),
                                   attributes_from(list_of(attributes, attribute_count, "attributes")),
                                   {supplied ? arrays_from(places, "outputs[i]") : Arrays(), context_of(context)});
    if (supplied) return;
    if (results.size() != output_count) {
      fail<ArgumentError>("{}: 'output_count' must be {}, got {}", op, results.size(), output_count);
    }
    std::vector<std::unique_ptr<ndops_array>> handles;
    handles.reserve(results.size());
    for (const NDArray& result : results) handles.push_back(std::make_unique<ndops_array>(ndops_array{result}));
    std::ranges::transform(handles, places.begin(), [](auto& handle) { return handle.release(); });
  });
}

ndops_status ndops_list_ops(const char** json) {
  return deliver(json, "json", [] { return (last_json = detail::to_json(list_ops())).c_str(); });
}

ndops_status ndops_describe(const char* op, const char** json) {
  return deliver(json, "json", [&] { return (last_json = detail::to_json(describe(required(op, "op")))).c_str(); });
}
