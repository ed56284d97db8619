// What the group family's declarations ask of a backend.
#pragma once

#include <optional>

#include "ops/engine/indices.hpp"
#include "ops/ragged/helpers.hpp"

namespace ndops::detail {

/// A vector of ids below `count`.
struct GroupIds {
  template <class Backend>
  GroupIds(Backend launch, const Operand& ids, std::int64_t groups, bool skip_negative)
      : indices(launch, ids, groups, skip_negative ? Negatives::are_skipped : Negatives::are_refused),
        stride(ids.layout.stride(0)),
        count(groups),
        skips_negative(skip_negative) {}

  /// -1 for one that is left out.
  NDOPS_HOST_DEVICE std::int64_t at(std::int64_t i) const { return indices.at(i * stride); }
  /// For the CPU, which has checked them: `length` ids from `first` on. One that is left out is negative.
  void look_up(std::int64_t* ids, std::int64_t first, std::int64_t length) const {
    switch_element<std::int64_t>(indices.dtype(), [&]<class T>(T) {
      const T* from = static_cast<const T*>(indices.data()) + first * stride;
      for (std::int64_t i = 0; i < length; ++i) ids[i] = convert<std::int64_t>(from[i * stride]);
    });
  }

  Indices indices;
  std::int64_t stride, count;
  bool skips_negative;
};

namespace helpers {

/// Resolves and writes the launch's four outputs, from the stably sorted elements and their positions.
void unique(Cpu launch, const Operand& sorted, const Operand& positions);
void unique(Cuda launch, const Operand& sorted, const Operand& positions);

/// Does the same from the dense vector `x`. Returns false, with no output resolved, if it has many distinct values.
bool unique_by_hashing(Cuda launch, const Operand& x);

/// Adds to `counts`.
void bincount(Cpu launch, const Operand& counts, const ShapeInfo& layout, const Indices& bins);
void bincount(Cuda launch, const Operand& counts, const ShapeInfo& layout, const Indices& bins);

/// The stable order of the ids, with those that are left out last, and where each id's run starts. Both are int64.
void group(Cpu launch, const Operand& order, const Operand& offsets, const GroupIds& ids);
void group(Cuda launch, const Operand& order, const Operand& offsets, const GroupIds& ids);

/// The minima or the maxima of groups of the rows of the matrix `x`.
void group_extremes(Cpu launch, const Operand& out, const Operand& x, const GroupIds& ids, const Aggregation& how);
void group_extremes(Cuda launch, const Operand& out, const Operand& x, const GroupIds& ids, const Aggregation& how);

/// Sets the dense `marks` where each run of equal elements of the vector `x` starts, and one place past its end.
void mark_runs(Cpu launch, const Operand& marks, const Operand& x);
void mark_runs(Cuda launch, const Operand& marks, const Operand& x);

/// Rows whose sizes are the vector `counts`. Without their total `length`, it waits for the GPU to add them up.
RaggedRows rows_from_counts(Cpu launch, const Operand& counts, std::optional<std::int64_t> length);
RaggedRows rows_from_counts(Cuda launch, const Operand& counts, std::optional<std::int64_t> length);

/// For each query, the position of the first equal element of the vector `keys`; or in a bool, whether there is one.
void find_first(Cpu launch, const Operand& out, const Operand& keys, const Operand& queries);
void find_first(Cuda launch, const Operand& out, const Operand& keys, const Operand& queries);

/// Resolves and writes the launch's two outputs.
void inner_join(Cpu launch, const Operand& left, const Operand& right);
void inner_join(Cuda launch, const Operand& left, const Operand& right);

}  // namespace helpers
}  // namespace ndops::detail
