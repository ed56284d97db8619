#include "ops/engine/cpu/streaming.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstring>

#include "ops/engine/cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/engine/cpu/streaming.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ndops::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void stream_lines(std::uint8_t* to, const std::uint8_t* from, std::int64_t bytes) {
  const hn::CappedTag<std::uint8_t, kCacheLine> d;
  for (std::int64_t at = 0; at < bytes; at += hn::Lanes(d)) hn::Stream(hn::LoadU(d, from + at), d, to + at);
}

}  // namespace ndops::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::detail {

HWY_EXPORT(stream_lines);

void stream_bytes(void* to, const void* from, std::int64_t bytes) {
  auto* target = static_cast<std::uint8_t*>(to);
  const auto* source = static_cast<const std::uint8_t*>(from);
  const std::int64_t head = std::min(bytes, bytes_to_next_line(to)), end = bytes - (bytes - head) % kCacheLine;
  if (head > 0) std::memcpy(target, source, head);
  HWY_DYNAMIC_DISPATCH(stream_lines)(target + head, source + head, end - head);
  if (end < bytes) std::memcpy(target + end, source + end, bytes - end);
}

void end_streaming() { hwy::FlushStream(); }

}  // namespace ndops::detail
#endif
