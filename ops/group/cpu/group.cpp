#include <ndops/type_switch.hpp>

#include "ops/group/unique.hpp"
#include "shape/loop.hpp"

namespace ndops::detail {

void helpers::unique(Cpu launch, const Operand& sorted, const Operand& positions) {
  auto* starts = launch->scratch<std::int64_t>(sorted.size());
  auto* numbers = launch->scratch<std::int64_t>(sorted.size());
  switch_width(sorted.dtype, [&]<class T>(T) {
    const grouping::OpensGroup<T> opens{sorted.as<T>(), {sorted.dtype, false}};
    std::int64_t groups = 0;
    for (std::int64_t i = 0; i < sorted.size(); ++i) {
      if (opens(i)) starts[groups++] = i;
      numbers[i] = groups;
    }
    const grouping::WriteGroups<T> write(*launch, sorted, positions, starts, numbers, groups);
    for (std::int64_t i = 0; i < sorted.size(); ++i) write(i);
  });
}

void helpers::bincount(Cpu /*launch*/, const Operand& counts, const ShapeInfo& layout, const Indices& bins) {
  loop_over(layout).in_memory_order(0).for_each(
      [&](const Offsets<1>& at) { ++counts.as<std::int64_t>()[bins.at(at[0]) * counts.layout.stride(0)]; });
}

}  // namespace ndops::detail
