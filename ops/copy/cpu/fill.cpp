// Memory sets the pace, so the baseline's vectors serve.
#include "ops/copy/cpu/fill.hpp"

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <cstring>

namespace ndops::detail {

namespace hn = hwy::HWY_NAMESPACE;

void fill_past_cache(std::byte* to, std::int64_t count, const void* element, int width) {
  constexpr int kBytes = 16;
  const hn::Full128<std::uint8_t> d;
  std::uint8_t repeated[kBytes];
  for (int at = 0; at < kBytes; at += width) std::memcpy(repeated + at, element, width);

  const std::byte* const end = to + count * width;
  for (; to < end && reinterpret_cast<std::uintptr_t>(to) % kBytes != 0; to += width) std::memcpy(to, repeated, width);
  const auto vector = hn::LoadU(d, repeated);
  for (; end - to >= kBytes; to += kBytes) hn::Stream(vector, d, reinterpret_cast<std::uint8_t*>(to));
  std::memcpy(to, repeated, end - to);
  hwy::FlushStream();
}

}  // namespace ndops::detail
