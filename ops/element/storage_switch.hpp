// A type switch in which signed and unsigned integers share a case.
#pragma once

#include <ndops/type_switch.hpp>

namespace ndops::detail {

/// Like `switch_dtype`, but bool and the integers all come as unsigned types: for code that does not care about
/// signs, or is told of them at run time.
template <class F>
decltype(auto) switch_storage(DType dtype, F&& f) {
  return is_floating(dtype) ? switch_floating(dtype, f) : switch_width(dtype, f);
}

}  // namespace ndops::detail
