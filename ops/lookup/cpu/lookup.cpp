#include "ops/common/cpu/visit.hpp"
#include "ops/lookup/bisect.hpp"
#include "ops/lookup/groups.hpp"

namespace ndops {

void helpers::searchsorted(Cpu on, const Operand& out, const SortedRows& rows, const Operand& values, bool right) {
  lookup::searchsorted(on, out, rows, values, right);
}

void helpers::unique(Cpu on, const Operand& sorted, const Operand& positions) {
  auto* starts = on->scratch<std::int64_t>(sorted.size());
  auto* numbers = on->scratch<std::int64_t>(sorted.size());
  switch_width(sorted.dtype, [&]<class T>(T) {
    const lookup::OpensGroup<T> opens{sorted.as<T>(), {sorted.dtype, false}};
    std::int64_t groups = 0;
    for (std::int64_t i = 0; i < sorted.size(); ++i) {
      if (opens(i)) starts[groups++] = i;
      numbers[i] = groups;
    }
    const lookup::WriteGroups<T> write(*on.launch, sorted, positions, starts, numbers, groups);
    for (std::int64_t i = 0; i < sorted.size(); ++i) write(i);
  });
}

void helpers::bincount(Cpu /*on*/, const Operand& counts, const ShapeInfo& layout, const Indices& bins) {
  loop_over(layout).in_memory_order(0).for_each(
      [&](const Offsets<1>& at) { ++counts.as<std::int64_t>()[bins.at(at[0]) * counts.layout.stride(0)]; });
}

}  // namespace ndops
