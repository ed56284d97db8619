#include "tests/support/arrays.hpp"

#include <algorithm>
#include <cstring>
#include <ndops/type_switch.hpp>
#include <numeric>

namespace tests {
namespace {

constexpr unsigned char kSentinel = 0xA5;
/// It keeps the alignment of any dtype.
constexpr std::int64_t kFenceElements = 64;

/// Calls `visit(offset)` for each element, in C order.
template <class Visit>
void for_each_offset(const nd::NDArray& array, Visit visit, int axis = 0, std::int64_t offset = 0) {
  if (axis == array.rank()) return visit(offset);
  for (std::int64_t i = 0; i < array.shape()[axis] && array.size() > 0; ++i) {
    for_each_offset(array, visit, axis + 1, offset + i * array.strides()[axis]);
  }
}

/// The axes from the fastest in memory to the slowest.
std::vector<int> memory_order(int rank, Layout layout) {
  std::vector<int> order(rank);
  std::iota(order.rbegin(), order.rend(), 0);
  if (layout == Layout::fortran) std::ranges::reverse(order);
  if (layout == Layout::rotated && rank > 1) std::swap(order[0], order[1]);
  return order;
}

}  // namespace

std::string to_string(Layout layout) {
  return std::array{
      "C", "F", "rotated", "sliced", "padded", "reversed", "misaligned", "broadcast"}[static_cast<int>(layout)];
}

Fenced::Fenced(DType dtype, const Extents& shape, Layout layout) {
  const int rank = static_cast<int>(shape.size());
  Extents strides(rank);
  std::int64_t span = layout == Layout::sliced ? 2 : 1;
  for (const int axis : memory_order(rank, layout)) {
    strides[axis] = layout == Layout::reversed ? -span : span;
    span *= std::max<std::int64_t>(shape[axis], 1) + (layout == Layout::padded && axis > 0 && axis + 2 >= rank ? 3 : 0);
  }
  if (layout == Layout::broadcast && rank > 0) strides[(rank - 1) / 2] = 0;
  const std::int64_t first = layout == Layout::reversed ? span - 1 : layout == Layout::misaligned ? 1 : 0;
  whole_ = nd::NDArray::empty({span + 2 * kFenceElements}, dtype);
  view_ = nd::NDArray(whole_.buffer(), nd::ShapeInfo(shape, strides), dtype, kFenceElements + first);
  nd::switch_dtype(dtype, [&]<class T>(T) {
    std::memset(static_cast<void*>(whole_.write<T>().data()), kSentinel, whole_.size() * sizeof(T));
  });
  keep_strides_on_gpu();
}

Fenced::Fenced(const Tensor& values, Layout layout) : Fenced(values.dtype, values.shape, layout) {
  nd::switch_dtype(values.dtype, [&]<class T>(T) {
    const auto guard = view_.write<T>();
    auto value = values.values.begin();
    for_each_offset(view_, [&](std::int64_t offset) {
      if constexpr (std::integral<T> && !std::same_as<T, bool>)
        guard.data()[offset] = static_cast<T>(low_bits(*value++));
      else guard.data()[offset] = static_cast<T>(*value++);
    });
  });
  keep_strides_on_gpu();
}

// A large view of a host array might reach the GPU as a dense copy, and then no kernel would see its strides.
void Fenced::keep_strides_on_gpu() const {
  if (whole_.size() > 1 << 14) upload(whole_);
}

bool Fenced::fence_is_intact() const {
  return nd::switch_dtype(whole_.dtype(), [&]<class T>(T) {
    const auto guard = whole_.read<T>();
    const auto* start = reinterpret_cast<const unsigned char*>(guard.data());
    std::vector<unsigned char> bytes(start, start + whole_.size() * sizeof(T));
    for_each_offset(
        view_, [&](std::int64_t at) { std::memset(&bytes[(view_.offset() + at) * sizeof(T)], kSentinel, sizeof(T)); });
    return std::ranges::count(bytes, kSentinel) == std::ssize(bytes);
  });
}

void upload(const nd::NDArray& array) {
  switch_dtype(array.dtype(), [&]<class T>(T) { array.read<T>(nd::Context::current()); });
}

nd::NDArray to_array(const Tensor& tensor) { return Fenced(tensor, Layout::c).array(); }

Tensor to_tensor(const nd::NDArray& array) {
  Tensor tensor{array.dtype(), {array.shape().begin(), array.shape().end()}, {}};
  tensor.values.reserve(array.size());
  nd::switch_dtype(array.dtype(), [&]<class T>(T) {
    const auto guard = array.read<T>();
    // A bool is read as its byte, so that one that is neither 0 nor 1 shows.
    const auto* data =
        reinterpret_cast<const std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>*>(guard.data());
    const nd::NDArray as_guarded(array.buffer(), guard.shape_info(), array.dtype(), 0);
    for_each_offset(as_guarded, [&](std::int64_t offset) { tensor.values.push_back(data[offset]); });
  });
  return tensor;
}

}  // namespace tests
