// The references for what ragged rows, groups and windows become.
#pragma once

#include "tests/ops/cases.hpp"

namespace tests {

DType aggregate_dtype(nd::Aggregate kind, DType x);
/// It heeds `skip_nan` and `correction`.
Number aggregate(nd::Aggregate kind, Numbers x, DType dtype, const Settings& settings);
/// Aggregates each list of slices along axis 0.
Tensor aggregate_slices(const Tensor& x, const std::vector<Extents>& lists, const Settings& settings);
/// The positions in each row.
std::vector<Extents> rows_at(const Tensor& offsets);

/// A copy of `sample` for each kind up to `last`, on data that the kind treats exactly. `sample.data` lists the kinds
/// of data for the inputs after the first.
Samples for_each_aggregate(const Sample& sample, nd::Aggregate last = nd::Aggregate::stdev);

/// Everything accumulates in float64, in which only a variance rounds many times.
inline constexpr Tolerance kOfAnAggregate{1, 0, 4096};

}  // namespace tests
