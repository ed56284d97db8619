// Compiles the family's shared headers for the visit engine, and marks runs.
#include "ops/engine/cpu/vectorised.hpp"
#include "ops/group/by_ids.hpp"
#include "ops/group/join.hpp"
#include "ops/group/runs.hpp"
#include "ops/group/unique.hpp"

namespace ndops::detail {

void helpers::unique(Cpu launch, const Operand& sorted, const Operand& positions) {
  grouping::unique(launch, sorted, positions);
}

void helpers::group(Cpu launch, const Operand& order, const Operand& offsets, const GroupIds& ids) {
  grouping::group(launch, order, offsets, ids);
}

void helpers::mark_runs(Cpu /*launch*/, const Operand& marks, const Operand& x) {
  const std::int64_t length = x.size(), stride = x.layout.stride(0);
  bool* out = marks.as<bool>();
  out[0] = out[length] = true;
  if (length == 0) return;
  switch_width(x.dtype, [&]<class T>(T) {
    parallel_for(threads_for(length), length - 1, [&](std::int64_t first, std::int64_t last, int) {
      vectorised([=, in = x.as<T>(), differ = grouping::Differ<T>(x.dtype)] {
        for (std::int64_t i = first; i < last && stride == 1; ++i) out[i + 1] = differ(in[i], in[i + 1]);
        for (std::int64_t i = first; i < last && stride != 1; ++i)
          out[i + 1] = differ(in[i * stride], in[(i + 1) * stride]);
      });
    });
  });
}

RaggedRows helpers::rows_from_counts(Cpu launch, const Operand& counts, std::optional<std::int64_t> length) {
  return grouping::rows_from_counts(launch, counts, length);
}

void helpers::find_first(Cpu launch, const Operand& out, const Operand& keys, const Operand& queries) {
  grouping::find_all(launch, out, grouping::table_of(launch, keys), queries);
}

void helpers::inner_join(Cpu launch, const Operand& left, const Operand& right) {
  grouping::inner_join(launch, left, right);
}

}  // namespace ndops::detail
