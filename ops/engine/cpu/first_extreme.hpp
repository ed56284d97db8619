// The search of dense elements for an extreme, in Highway.
#pragma once

#include "ops/element/extreme.hpp"

namespace ndops::detail {

/// The position of the first element with the highest key. T is a float or an unsigned integer.
template <class T>
int first_extreme(const T* values, int count, Extreme<T> extreme);

}  // namespace ndops::detail
