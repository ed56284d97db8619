// A sort job as a loop over its rows.
#pragma once

#include "ops/sort/helpers.hpp"
#include "shape/loop.hpp"

namespace ndops::detail {

/// A job as rows to sort. Strides are in the order of SortOperand, and 0 for an array that the job lacks.
struct SortRows {
  LoopAxis<4> row;
  /// In C order.
  Loop<4> starts;

  explicit SortRows(const SortJob& job) {
    for (int axis = job.keys.rank() - 1; axis >= 0; --axis) {
      LoopAxis<4> loop{job.keys.layout.extent(axis)};
      for (int k = 0; k < 4; ++k) {
        if (const Operand* operand = operand_of(job, k)) loop.strides[k] = operand->layout.stride(axis);
      }
      if (axis == job.axis) row = loop;
      else starts.add(loop);
    }
  }
};

}  // namespace ndops::detail
