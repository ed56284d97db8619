#pragma once

#include <span>
#include <vector>

#include "ops/element/key_codec.hpp"

namespace ndops::detail::sharded {

/// Copies keys to `to`, so that for each of the rising `bounds` those whose codes are below it come first. Returns how
/// many they are, for each. `spare` has room for the keys.
template <class Word>
std::vector<std::int64_t> partition(std::span<const Word> keys, const KeyCodec<Word>& codec,
                                    std::span<const Word> bounds, Word* spare, Word* to);

}  // namespace ndops::detail::sharded
