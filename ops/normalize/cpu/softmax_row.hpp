// The softmax of one dense row, in Highway.
#pragma once

#include "src/array/convert.hpp"

namespace ndops::detail {

/// `scratch` has room for `count` elements and kSoftmaxSpare more.
template <class T>
void softmax_of(T* out, const T* values, std::int64_t count, bool logarithm, Widened<T>* scratch);
inline constexpr int kSoftmaxSpare = 16;

}  // namespace ndops::detail
