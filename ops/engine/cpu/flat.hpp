#pragma once

#include <ndops/shape_info.hpp>

namespace ndops::detail {

/// Whether a layout is `size` elements that one stride walks in C order.
inline bool is_one_run(const ShapeInfo& layout, std::int64_t size) {
  return layout.size() == size && layout.ews() != 0 && layout.order() == Order::C;
}

}  // namespace ndops::detail
