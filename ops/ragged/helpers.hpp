// What the ragged family's declarations ask of a backend. A row is the elements from one offset up to the next.
#pragma once

#include "ops/engine/backend.hpp"
#include "ops/engine/monoids.hpp"

namespace ndops::detail {

struct RowSpan {
  std::int64_t begin, end;

  NDOPS_HOST_DEVICE std::int64_t size() const { return end - begin; }
};

/// Offsets that start at 0, never decrease, and end at `length`.
struct RaggedRows {
  /// On the GPU, whether they turned out to break those rules. Then no kernel may use them.
  NDOPS_HOST_DEVICE bool are_bad() const { return refused != nullptr && *refused != 0; }
  NDOPS_HOST_DEVICE std::int64_t offset(std::int64_t row) const { return origin + sign * offsets[sign * row]; }
  NDOPS_HOST_DEVICE RowSpan operator[](std::int64_t row) const { return {offset(row), offset(row + 1)}; }

  /// The rows of the same array, read from its end.
  RaggedRows reversed() const { return {offsets + count, count, length, refused, length, -1}; }

  const std::int64_t* offsets;
  std::int64_t count, length;
  const unsigned* refused = nullptr;
  std::int64_t origin = 0, sign = 1;
};

/// A reduction or a scan of each row, down each column of a matrix.
struct RaggedFold {
  RaggedRows rows;
  /// Of rank 2.
  Operand x, out;
  Aggregation how;
  /// If not null, the place in `x` of each of the rows' elements.
  const std::int64_t* order = nullptr;
  bool scans = false, exclusive = false;
};

/// A stable sort of each row. The arrays are dense vectors, and one of the outputs is null.
struct RaggedSort {
  RaggedRows rows;
  const Operand& keys;
  bool descending;
  const Operand *sorted_keys, *positions;
};

/// The first elements of that sort. The outputs are dense, and [rows, k].
struct RaggedTopK {
  RaggedRows rows;
  const Operand& keys;
  bool descending, skip_nan;
  const Operand &values, &positions;

  std::int64_t kept() const { return values.layout.extent(1); }
};

/// Each row is a range of `source`, from its element of `starts`, which are int32 or int64. The others are int64, and
/// all are dense vectors.
struct RaggedRanges {
  RaggedRows rows;
  Operand starts, source;
  /// The outputs, for each element of the rows.
  Operand row_numbers, elements;
};

namespace helpers {

void gather_ranges(Cpu launch, const RaggedRanges& job);
void gather_ranges(Cuda launch, const RaggedRanges& job);

/// `offsets` is a dense vector of int64. Bad ones throw now on the CPU, and are reported on the GPU.
RaggedRows checked_rows(Cpu launch, const Operand& offsets, std::int64_t length);
RaggedRows checked_rows(Cuda launch, const Operand& offsets, std::int64_t length);

/// Gives each element of the dense vector `out` the element of the vector `source` for its row, or else that row's
/// number.
void spread_rows(Cpu launch, const Operand& out, const RaggedRows& rows, const Operand* source);
void spread_rows(Cuda launch, const Operand& out, const RaggedRows& rows, const Operand* source);

void ragged_fold(Cpu launch, const RaggedFold& job);
void ragged_fold(Cuda launch, const RaggedFold& job);

/// `x` and `out` are dense matrices.
void ragged_softmax(Cpu launch, const Operand& out, const Operand& x, const RaggedRows& rows);
void ragged_softmax(Cuda launch, const Operand& out, const Operand& x, const RaggedRows& rows);

void ragged_sort(Cpu launch, const RaggedSort& job);
void ragged_sort(Cuda launch, const RaggedSort& job);

void ragged_top_k(Cpu launch, const RaggedTopK& job);
void ragged_top_k(Cuda launch, const RaggedTopK& job);

}  // namespace helpers
}  // namespace ndops::detail
