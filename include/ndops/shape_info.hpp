#pragma once

#include <ndops/dims.hpp>

namespace NDOPS_API ndops {

/// C: the last axis varies fastest in memory. F: the first does.
enum class Order : std::uint8_t { C, F };

/// Where each element of an array lies, relative to the first. Strides count elements, and may be zero or negative.
class ShapeInfo {
 public:
  /// Rank 0: one element.
  ShapeInfo() = default;
  /// A dense array. Both constructors throw for a negative extent, or a size that overflows.
  explicit ShapeInfo(const Shape& shape, Order order = Order::C);
  /// Any strides, one for each axis.
  ShapeInfo(const Shape& shape, const Dims& strides);

  /// The number of axes.
  int rank() const { return shape_.size(); }
  /// The extent of each axis.
  const Shape& shape() const { return shape_; }
  /// The distance between neighbours along each axis.
  const Dims& strides() const { return strides_; }
  /// The extent of one axis.
  std::int64_t extent(int axis) const { return shape_[axis]; }
  /// The stride of one axis.
  std::int64_t stride(int axis) const { return strides_[axis]; }
  /// The number of elements.
  std::int64_t size() const { return size_; }

  /// The element-wise stride: the single step that walks the array in its `order()`, or 0 if there is none.
  std::int64_t ews() const { return ews_; }
  /// F where the strides grow from the first axis to the last, otherwise C.
  Order order() const { return order_; }
  /// Whether the elements are adjacent in memory, in the given order.
  bool is_dense(Order order = Order::C) const;

  /// The offset of one element. Negative coordinates count from the end; those out of range throw.
  std::int64_t offset_of(std::span<const std::int64_t> coordinates) const;

  friend bool operator==(const ShapeInfo&, const ShapeInfo&) = default;

 private:
  void derive_order_and_ews();
  std::int64_t single_step(Order order) const;

  Shape shape_;
  Dims strides_;
  std::int64_t size_ = 1;
  std::int64_t ews_ = 1;
  Order order_ = Order::C;
};

}  // namespace NDOPS_API ndops
