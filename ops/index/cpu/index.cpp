#include "ops/engine/cpu/visit.hpp"
#include "ops/index/moves.hpp"
#include "ops/index/sums.hpp"

namespace ndops::detail {

void helpers::gather(Cpu launch, const Operand& out, const Indexed& from) { indexing::gather(launch, out, from); }

// The visits are in order, so the last write wins by itself.
void helpers::put(Cpu /*launch*/, const Indexed& to, const Operand& values, const Indexed* /*winners*/) {
  indexing::put(InOrder(), to, values, nullptr);
}

void helpers::scatter_add(Cpu launch, const Operand& out, const Operand& x, int axis, const Operand& indices,
                          const Operand& values) {
  const indexing::SortedAdditions sorted(launch, out, axis, indices, values);
  const auto slice_of = [&](std::int64_t i) { return load_integer(sorted.slices.data, sorted.slices.dtype, i); };
  indexing::switch_summand(out.dtype, [&]<class T>(T) {
    using Sum = std::conditional_t<Floating<T>, double, std::uint64_t>;
    Sum* sums = launch->scratch<Sum>(sorted.columns.size());
    if (out.data != x.data) copy(launch, out, x);
    for (std::int64_t i = 0; i < indices.size();) {
      const std::int64_t slice = slice_of(i);
      T* target = out.as<T>() + slice * sorted.slice_stride;
      visit_all(launch, sorted.columns, [&](const auto& at, std::int64_t c) { sums[c] = convert<Sum>(target[at[0]]); });
      for (; i < indices.size() && slice_of(i) == slice; ++i) {
        const T* source = values.as<T>() + sorted.sources.as<std::int64_t>()[i];
        visit_all(launch, sorted.columns,
                  [&](const auto& at, std::int64_t c) { sums[c] += convert<Sum>(source[at[1]]); });
      }
      visit_all(launch, sorted.columns, [&](const auto& at, std::int64_t c) { target[at[0]] = convert<T>(sums[c]); });
    }
  });
}

}  // namespace ndops::detail
