#pragma once

#include <array>
#include <concepts>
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

}  // namespace detail

/// Access to an array's elements. While a guard lives, ops that would write any of them throw AccessError, and unless
/// `T` is const so do ops that would read any. A guard keeps the memory and its context alive.
template <class T>
class Guard {
 public:
  explicit Guard(detail::Lease lease) : lease_(std::move(lease)) {}

  /// The first element; the others lie at `shape_info().strides()` from it.
  T* data() const { return static_cast<T*>(lease_.data); }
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
  T& operator()(std::integral auto... coordinates) const {
    const std::array<std::int64_t, sizeof...(coordinates)> list{static_cast<std::int64_t>(coordinates)...};
    return this->data()[this->shape_info().offset_of(list)];
  }

  /// All the elements. Throws ShapeError unless the array is dense and in C order.
  std::span<T> span() const& { return {this->data(), detail::dense_size(this->shape_info())}; }
  std::span<T> span() && = delete;  // it would outlive the guard
};

}  // namespace NDOPS_API ndops
