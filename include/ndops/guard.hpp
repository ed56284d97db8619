#pragma once

#include <array>
#include <memory>
#include <ndops/shape_info.hpp>

namespace NDOPS_API ndops {

namespace detail {

/// A claim on a buffer, given up when the last copy goes, and the address of an array's first element in it.
struct Lease {
  std::shared_ptr<void> claim;
  void* data = nullptr;
  ShapeInfo layout;
};

/// The number of elements. Throws unless they are dense and in C order.
std::size_t dense_size(const ShapeInfo& layout);

/// The offset of the element at this position in C order.
std::int64_t offset_at(const ShapeInfo& layout, std::int64_t position);

/// Visits the elements of any layout in C order.
template <class T>
class ElementIterator {
 public:
  using value_type = std::remove_const_t<T>;
  using difference_type = std::int64_t;
  using pointer = T*;
  using reference = T&;

  ElementIterator() = default;
  ElementIterator(T* first, const ShapeInfo& layout, std::int64_t position)
      : first_(first), layout_(&layout), position_(position) {
    const bool is_one_run = layout.is_dense();
    run_ = is_one_run ? layout.size() : layout.shape().back();
    stride_ = is_one_run ? 1 : layout.strides().back();
    run_end_ = run_;
  }

  T& operator*() const { return first_[offset_]; }
  ElementIterator& operator++() {
    offset_ += stride_;
    if (++position_ == run_end_) {
      offset_ = offset_at(*layout_, position_);
      run_end_ += run_;
    }
    return *this;
  }
  ElementIterator operator++(int) {
    const ElementIterator before = *this;
    ++*this;
    return before;
  }
  bool operator==(const ElementIterator& other) const { return position_ == other.position_; }

 private:
  T* first_ = nullptr;
  const ShapeInfo* layout_ = nullptr;
  std::int64_t position_ = 0, offset_ = 0, run_ = 0, run_end_ = 0, stride_ = 0;
};

}  // namespace detail

/// Access to an array's elements. While a guard lives, ops that would write any of them throw AccessError, and unless
/// `T` is const so do ops that would read any. A guard keeps the memory and its context alive.
template <class T>
class Guard {
 public:
  /// For the library's own use: NDArray makes guards.
  explicit Guard(detail::Lease lease) : lease_(std::move(lease)) {}

  /// The first element; the others lie at `shape_info().strides()` from it.
  T* data() const { return static_cast<T*>(lease_.data); }
  /// The shape and the strides of the elements.
  const ShapeInfo& shape_info() const { return lease_.layout; }

 private:
  detail::Lease lease_;
};

/// A guard on host memory, whose elements can be reached directly.
template <class T>
class HostGuard : public Guard<T> {
 public:
  using Guard<T>::Guard;

  /// One coordinate for each axis, checked. Negative ones count from the end.
  T& operator()(Integer auto... coordinates) const {
    const std::array<std::int64_t, sizeof...(coordinates)> list{detail::signed_position(coordinates)...};
    return this->data()[this->shape_info().offset_of(list)];
  }

  /// The elements in C order, whatever the strides: `for (float v : x.read<float>())`.
  detail::ElementIterator<T> begin() const { return {this->data(), this->shape_info(), 0}; }
  /// The end of that range.
  detail::ElementIterator<T> end() const { return {this->data(), this->shape_info(), this->shape_info().size()}; }

  /// All the elements. Throws ShapeError unless the array is dense and in C order.
  std::span<T> span() const& { return {this->data(), detail::dense_size(this->shape_info())}; }
  std::span<T> span() && = delete;  // it would outlive the guard
};

}  // namespace NDOPS_API ndops
