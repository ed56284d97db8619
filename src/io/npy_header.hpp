// The Python dict that opens a .npy file.
#pragma once

#include <ndops/dtype.hpp>
#include <ndops/shape_info.hpp>
#include <string>

namespace ndops::detail {

struct NpyHeader {
  DType dtype = DType::float32;
  Shape shape;
  Order order = Order::C;
  bool big_endian = false;
};

/// Throws FileError, or ShapeError for too many axes.
NpyHeader parse_npy_header(std::string_view dict);
std::string format_npy_header(const NpyHeader& header);

}  // namespace ndops::detail
