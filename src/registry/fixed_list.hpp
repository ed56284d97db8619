#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>

namespace ndops::detail {

/// A list whose capacity is set when it is made. Up to `Inline` elements need no allocation, and none ever moves.
template <class T, std::size_t Inline>
class FixedList {
 public:
  explicit FixedList(std::size_t capacity)
      : first_(capacity <= Inline ? reinterpret_cast<T*>(room_) : std::allocator<T>().allocate(capacity)),
        capacity_(capacity) {}
  ~FixedList() {
    std::destroy(begin(), end());
    if (capacity_ > Inline) std::allocator<T>().deallocate(first_, capacity_);
  }
  FixedList(const FixedList&) = delete;
  FixedList& operator=(const FixedList&) = delete;

  /// Appends what `make()` returns, which is built in place.
  template <class Make>
  T& add(const Make& make) {
    if (size_ == capacity_) throw std::length_error("ndops: an op stated more outputs than it declares");
    T* element = new (end()) T(make());
    ++size_;
    return *element;
  }

  std::size_t size() const { return size_; }
  T* begin() const { return first_; }
  T* end() const { return first_ + size_; }
  T& operator[](std::size_t i) const {
    if (i >= size_) throw std::out_of_range("ndops: an op asked for an operand that it does not have");
    return first_[i];
  }

 private:
  alignas(T) std::byte room_[Inline * sizeof(T)];
  T* first_;
  std::size_t capacity_, size_ = 0;
};

}  // namespace ndops::detail
