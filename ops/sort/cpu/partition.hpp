// The two-way partition from which the sample sort builds its buckets.
#pragma once

#include <cstdint>

namespace ndops::detail::sorting {

/// Moves the words below `pivot` before the others, and returns how many they are. `spare` has room for `count` words
/// and kPartitionSpare more.
template <class Word>
std::int64_t partition(Word* words, std::int64_t count, Word pivot, Word* spare);
inline constexpr int kPartitionSpare = 32;

}  // namespace ndops::detail::sorting
