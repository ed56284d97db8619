#include "src/io/elements.hpp"

#include <algorithm>

#include "shape/fail.hpp"
#include "src/array/bytes.hpp"
#include "src/executor/assign.hpp"

namespace ndops::detail {

static_assert(std::endian::native == std::endian::little);

void ByteSource::require(std::uint64_t bytes, std::string_view what) const {
  if (bytes > left()) fail<FileError>("it is cut short: {} needs {} bytes, got {}", what, bytes, left());
}

void ByteSource::read(std::span<std::byte> bytes) {
  if (!bytes.empty()) read_(offset_, bytes);
  offset_ += bytes.size();
}

std::string ByteSource::read_text(std::size_t bytes, std::string_view what) {
  require(bytes, what);
  std::string result(bytes, '\0');
  read(std::as_writable_bytes(std::span(result)));
  return result;
}

NDArray ByteSource::read_array(DType dtype, const Shape& shape, Order order, bool big_endian) {
  NDArray array = NDArray::empty(shape, dtype, order);
  require(array.size() * size_of(dtype), text("{} {}", dtype, shape));
  const auto guard = bytes_of(array).write<std::uint8_t>();
  const auto bytes = std::as_writable_bytes(guard.span());
  read(bytes);
  const int width = size_of(part_dtype(dtype));
  for (auto at = bytes.begin(); big_endian && at != bytes.end(); at += width) std::reverse(at, at + width);
  if (dtype == DType::boolean) {  // a C++ bool must be exactly 0 or 1
    for (std::byte& byte : bytes) byte = std::min(byte, std::byte{1});
  }
  return array;
}

void with_dense_bytes(const NDArray& array, Order order, const std::function<void(std::span<const std::byte>)>& use) {
  const NDArray in_c_order = order == Order::C ? array : array.transpose();
  const bool is_ready = in_c_order.shape_info().is_dense() && !may_have_loose_bools(array);
  const NDArray dense = is_ready ? in_c_order : in_c_order.to(Context::cpu());
  const auto guard = bytes_of(dense).read<std::uint8_t>();
  use(std::as_bytes(guard.span()));
}

}  // namespace ndops::detail
