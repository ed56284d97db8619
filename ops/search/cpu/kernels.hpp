// Searches through dense elements, in Highway. T is a float or an unsigned integer.
#pragma once

#include "ops/common/extreme.hpp"

namespace ndops {

/// The position of the first of the highest rank.
template <class T>
int first_extreme(const T* values, int count, Extreme<T> extreme);

/// Sets a bit in `words` for each element that has any of `bits`, and returns how many do.
template <class T>
std::int64_t mark_nonzero(const T* values, std::int64_t count, T bits, std::uint64_t* words);

}  // namespace ndops
