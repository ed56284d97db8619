#include <algorithm>
#include <cstdlib>
#include <ndops/guard.hpp>
#include <ndops/shape_info.hpp>

#include "shape/fail.hpp"

namespace ndops {

using namespace detail;

namespace {

// Sizes and spans stay this far below 2^63 so that counts of bytes, and sums of a few of them, cannot overflow.
constexpr std::int64_t kMaxElements = std::int64_t{1} << 57;

std::int64_t checked_size(const Shape& shape) {
  std::int64_t size = 1;
  bool empty = false;
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail<ShapeError>("'shape' must have no negative extent, got {}", shape);
    empty |= extent == 0;
    if (__builtin_mul_overflow(size, std::max<std::int64_t>(extent, 1), &size) || size > kMaxElements) {
      fail<ShapeError>("the size of 'shape' overflows: it must hold at most 2^57 elements, got {}", shape);
    }
  }
  return empty ? 0 : size;
}

void check_strides(const Shape& shape, const Dims& strides) {
  if (strides.size() != shape.size()) {
    fail<ShapeError>("'strides' must have an entry for each axis of {}, got {}", shape, strides);
  }
  std::int64_t span = 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    std::int64_t reach = 0;
    if (strides[axis] < -kMaxElements || strides[axis] > kMaxElements ||
        __builtin_mul_overflow(std::abs(strides[axis]), std::max<std::int64_t>(shape[axis] - 1, 0), &reach) ||
        reach > kMaxElements - span) {
      fail<ShapeError>("'strides' overflow: they must span at most 2^57 elements, got {} for {}", strides, shape);
    }
    span += reach;
  }
}

/// The axis that is i-th fastest in the given order.
int nth_fastest(int i, int rank, Order order) { return order == Order::C ? rank - 1 - i : i; }

}  // namespace

ShapeInfo::ShapeInfo(const Shape& shape, Order order) : shape_(shape), strides_(shape), size_(checked_size(shape)) {
  std::int64_t stride = 1;
  for (int i = 0; i < rank(); ++i) {
    const int axis = nth_fastest(i, rank(), order);
    strides_[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  if (order != Order::C) derive_order_and_ews();
}

ShapeInfo::ShapeInfo(const Shape& shape, const Dims& strides)
    : shape_(shape), strides_(strides), size_(checked_size(shape)) {
  check_strides(shape, strides);
  derive_order_and_ews();
}

void ShapeInfo::derive_order_and_ews() {
  int moving_axes = 0;
  bool growing = size_ > 0;
  std::int64_t previous = 0;
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape_[axis] == 1) continue;
    ++moving_axes;
    growing &= std::abs(strides_[axis]) > previous;
    previous = std::abs(strides_[axis]);
  }
  order_ = growing && moving_axes > 1 ? Order::F : Order::C;
  ews_ = single_step(order_);
}

std::int64_t ShapeInfo::single_step(Order order) const {
  if (size_ <= 1) return 1;
  std::int64_t step = 0;
  std::int64_t expected = 0;
  for (int i = 0; i < rank(); ++i) {
    const int axis = nth_fastest(i, rank(), order);
    if (shape_[axis] == 1) continue;
    if (step == 0) step = expected = strides_[axis];
    if (step == 0 || strides_[axis] != expected) return 0;
    expected *= shape_[axis];
  }
  return step;
}

bool ShapeInfo::is_dense(Order order) const { return (order == order_ ? ews_ : single_step(order)) == 1; }

std::int64_t ShapeInfo::offset_of(std::span<const std::int64_t> coordinates) const {
  if (std::ssize(coordinates) != rank()) {
    fail<IndexError>("an element of {} needs {} coordinates, got {}", shape_, rank(), coordinates.size());
  }
  std::int64_t offset = 0;
  for (int axis = 0; axis < rank(); ++axis) {
    const std::int64_t i = coordinates[axis];
    if (i < -shape_[axis] || i >= shape_[axis]) {
      fail<IndexError>("coordinates must lie within {}, got {}", shape_, Dims(coordinates));
    }
    offset += (i < 0 ? i + shape_[axis] : i) * strides_[axis];
  }
  return offset;
}

std::int64_t detail::offset_at(const ShapeInfo& layout, std::int64_t position) {
  std::int64_t offset = 0;
  for (int axis = layout.rank() - 1; axis >= 0; position /= layout.extent(axis--)) {
    offset += position % layout.extent(axis) * layout.stride(axis);
  }
  return offset;
}

std::size_t detail::dense_size(const ShapeInfo& layout) {
  if (!layout.is_dense()) {
    fail<ShapeError>("a span needs a dense array in C order, got strides {} for {}; copy it first", layout.strides(),
                     layout.shape());
  }
  return static_cast<std::size_t>(layout.size());
}

}  // namespace ndops
