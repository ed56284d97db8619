#pragma once

#include <cstddef>
#include <cstdint>

namespace ndops::detail {

/// Repeats an element of `width` bytes, without reading the target into the cache first. For more than the cache holds.
void fill_past_cache(std::byte* to, std::int64_t count, const void* element, int width);

}  // namespace ndops::detail
