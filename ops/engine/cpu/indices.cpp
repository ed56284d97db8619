#include "ops/engine/indices.hpp"

#include <atomic>
#include <ndops/type_switch.hpp>

#include "ops/engine/cpu/vectorised.hpp"
#include "ops/engine/cpu/visit.hpp"

namespace ndops::detail {
namespace {

/// Whether every index is within an `extent` of 1 or more. T is unsigned, so one comparison serves for both ends.
template <class T>
bool are_in_range(const Operand& indices, std::uint64_t extent, bool wraps, bool skips) {
  const std::uint64_t most = std::numeric_limits<T>::max() >> (is_signed_integer(indices.dtype) ? 1 : 0);
  const auto negatives = static_cast<T>(skips ? most + 1 : wraps ? std::min(extent, most + 1) : 0);
  const auto last = static_cast<T>(std::min(extent - 1, most) + negatives);
  const Loop<1> loop = loop_over(indices.layout).in_memory_order(0);
  std::atomic<bool> holds = true;
  parallel_for(threads_for(loop.size()), loop.size(), [&](std::int64_t begin, std::int64_t end, int) {
    vectorised([=, &loop, &holds, data = indices.as<T>(), stride = innermost(loop).strides[0]] {
      T outside = 0;
      for_each_run(loop, begin, end, [&](const Offsets<1>& at, std::int64_t count) {
        for (std::int64_t i = 0; i < count; ++i) outside |= static_cast<T>(data[at[0] + i * stride] + negatives) > last;
      });
      if (outside != 0) holds = false;
    });
  });
  return holds;
}

}  // namespace

Indices::Indices(Cpu launch, const Operand& indices, std::int64_t extent, Negatives negatives)
    : Indices(*launch, indices, extent, negatives) {
  if (extent > 0 && switch_width(dtype_, [&]<class T>(T) { return are_in_range<T>(indices, extent, wraps_, skips_); }))
    return;
  // The error names the first in C order.
  loop_over(indices.layout).merged().for_each([&](const Offsets<1>& offset) {
    if (at(offset[0]) < 0) throw_if_reported(launch, report_);
  });
}

}  // namespace ndops::detail
