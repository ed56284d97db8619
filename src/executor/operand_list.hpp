#pragma once

#include <cstddef>
#include <memory>

#include "shape/fail.hpp"
#include "src/memory/host_memory.hpp"

namespace ndops::detail {

/// A call's inputs, or its outputs. Up to `Inline` of them need no allocation, and none ever moves. More come
/// from the pool, since faulting in the pages for thousands would cost more than the op.
template <class T, std::size_t Inline>
class OperandList {
 public:
  explicit OperandList(std::size_t capacity)
      : first_(static_cast<T*>(capacity <= Inline ? room_ : host_memory()->allocate(capacity * sizeof(T), nullptr))),
        capacity_(capacity) {}
  ~OperandList() {
    std::destroy(begin(), end());
    if (capacity_ > Inline) host_memory()->deallocate(static_cast<void*>(first_), capacity_ * sizeof(T), nullptr);
  }
  OperandList(const OperandList&) = delete;
  OperandList& operator=(const OperandList&) = delete;

  /// Appends what `make()` returns, which is built in place.
  template <class Make>
  T& add(const Make& make) {
    if (size_ == capacity_)
      fail<ArgumentError>("the op's code states more than the {} outputs that it declares", size_);
    T* element = new (static_cast<void*>(end())) T(make());
    ++size_;
    return *element;
  }

  std::size_t size() const { return size_; }
  std::size_t capacity() const { return capacity_; }
  T* begin() const { return first_; }
  T* end() const { return first_ + size_; }
  T& operator[](std::size_t i) const {
    if (i >= size_) fail<ArgumentError>("the op's code asks for operand {}, but there are {}", i, size_);
    return first_[i];
  }

 private:
  alignas(T) std::byte room_[Inline * sizeof(T)];
  T* first_;
  std::size_t capacity_, size_ = 0;
};

}  // namespace ndops::detail
