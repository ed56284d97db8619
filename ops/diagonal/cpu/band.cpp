// Long dense rows are cleared and copied in runs, so what is cleared is never read. The others take a map.
#include <cstring>
#include <ndops/type_switch.hpp>

#include "ops/diagonal/helpers.hpp"
#include "ops/engine/cpu/map.hpp"
#include "ops/engine/cpu/tasks.hpp"

namespace ndops::detail {

void helpers::keep_band(Cpu launch, const Operand& out, const Operand& x, Band band) {
  constexpr std::int64_t kMinColumns = 32;
  const LoopAxis<2> columns = axis_of(x.rank() - 1, out.layout, x.layout);
  if (columns.extent < kMinColumns || columns.strides != Offsets<2>{1, 1}) {
    return switch_width(x.dtype,
                        [&]<class T>(T) { map<T, T, Position>(launch, band, out, x, diagonal_numbers(x.shape())); });
  }

  const std::int64_t length = columns.extent, height = x.shape()[x.rank() - 2], width = size_of(x.dtype);
  const std::int64_t lowest = std::clamp(band.lowest, -height, length),
                     highest = std::clamp(band.highest, -height, length);
  const Loop<3> rows = loop_around(x.rank() - 1, out.layout, x.layout, diagonal_numbers(x.shape()).layout);
  parallel_for_each(threads_for(x.size()), rows, [&](const Offsets<3>& at) {
    const std::int64_t first = std::clamp<std::int64_t>(lowest - at[2], 0, length);
    const std::int64_t last = std::clamp(highest - at[2] + 1, first, length);
    std::byte* to = out.as<std::byte>() + at[0] * width;
    std::memset(to, 0, first * width);
    std::memmove(to + first * width, x.as<std::byte>() + (at[1] + first) * width, (last - first) * width);
    std::memset(to + last * width, 0, (length - last) * width);
  });
}

}  // namespace ndops::detail
