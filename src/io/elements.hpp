// An array's elements as the bytes of a file.
#pragma once

#include <functional>
#include <ndops/ndarray.hpp>

namespace ndops::detail {

/// Bytes that are read from front to back. How many there are is known, so nothing is allocated for absent ones.
class ByteSource {
 public:
  using Read = std::function<void(std::uint64_t offset, std::span<std::byte>)>;
  ByteSource(std::uint64_t size, Read read) : size_(size), read_(std::move(read)) {}

  std::uint64_t left() const { return size_ - offset_; }
  /// Each throws FileError, naming `what`, if too few are left.
  void require(std::uint64_t bytes, std::string_view what) const;
  std::string read_text(std::size_t bytes, std::string_view what);
  NDArray read_array(DType dtype, const Shape& shape, Order order = Order::C, bool big_endian = false);

 private:
  void read(std::span<std::byte> bytes);

  std::uint64_t size_, offset_ = 0;
  Read read_;
};

/// Calls `use` with the bytes of an array's elements, on the host and dense in the given order.
void with_dense_bytes(const NDArray& array, Order order, const std::function<void(std::span<const std::byte>)>& use);

}  // namespace ndops::detail
