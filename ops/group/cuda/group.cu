// Compiles the family's shared headers for the visit engine, and marks runs.
#include "ops/engine/copy.hpp"
#include "ops/group/by_ids.hpp"
#include "ops/group/join.hpp"
#include "ops/group/runs.hpp"
#include "ops/group/unique.hpp"

namespace ndops::detail {
namespace {

/// A thread takes this many places, so that its loads are in flight together.
constexpr int kPlacesPerVisit = 4;

template <class T>
struct MarkRuns {
  __device__ __forceinline__ void operator()(const Offsets<1>& /*at*/, std::int64_t visit) const {
    const std::int64_t first = visit * kPlacesPerVisit;
    T elements[kPlacesPerVisit + 1];
#pragma unroll
    for (int i = 0; i <= kPlacesPerVisit; ++i)
      elements[i] = x[std::clamp<std::int64_t>(first + i - 1, 0, length - 1) * stride];
#pragma unroll
    for (int i = 0; i < kPlacesPerVisit; ++i) {
      if (first + i <= length)
        marks[first + i] = first + i == 0 || first + i == length || differ(elements[i], elements[i + 1]);
    }
  }

  const T* x;
  std::int64_t length, stride;
  grouping::Differ<T> differ;
  bool* marks;
};

}  // namespace

void helpers::unique(Cuda launch, const Operand& sorted, const Operand& positions) {
  grouping::unique(launch, sorted, positions);
}

void helpers::group(Cuda launch, const Operand& order, const Operand& offsets, const GroupIds& ids) {
  grouping::group(launch, order, offsets, ids);
}

void helpers::mark_runs(Cuda launch, const Operand& marks, const Operand& x) {
  if (x.size() == 0) return fill_bits(launch, marks, 1);
  switch_width(x.dtype, [&]<class T>(T) {
    visit_all(launch, counted_loop(ceil_div(marks.size(), kPlacesPerVisit)),
              MarkRuns<T>{x.as<T>(), x.size(), x.layout.stride(0), grouping::Differ<T>(x.dtype), marks.as<bool>()});
  });
}

RaggedRows helpers::rows_from_counts(Cuda launch, const Operand& counts, std::optional<std::int64_t> length) {
  return grouping::rows_from_counts(launch, counts, length);
}

void helpers::find_first(Cuda launch, const Operand& out, const Operand& keys, const Operand& queries) {
  grouping::find_all(launch, out, grouping::table_of(launch, keys), queries);
}

void helpers::inner_join(Cuda launch, const Operand& left, const Operand& right) {
  grouping::inner_join(launch, left, right);
}

}  // namespace ndops::detail
