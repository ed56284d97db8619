// Work on dense floats, in Highway.
#pragma once

#include "src/array/convert.hpp"

namespace ndops {

template <class T>
double sum_of(const T* values, int count);

/// `scratch` has room for `count` elements and kSoftmaxSpare more.
template <class T>
void softmax_of(T* out, const T* values, std::int64_t count, bool logarithm, Widened<T>* scratch);
inline constexpr int kSoftmaxSpare = 16;

}  // namespace ndops
