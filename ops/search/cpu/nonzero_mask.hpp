// The first step of nonzero, in Highway.
#pragma once

#include <cstdint>

namespace ndops::detail {

/// Sets a bit in `words` for each element that has any of `bits`, and returns how many do. T is an unsigned integer.
template <class T>
std::int64_t mark_nonzero(const T* values, std::int64_t count, T bits, std::uint64_t* words);

}  // namespace ndops::detail
