// Binary search, with a thread for each value.
#include "ops/engine/cuda/visit.cuh"
#include "ops/search/searchsorted.hpp"

namespace ndops::detail {

void helpers::searchsorted(Cuda launch, const Operand& out, const SortedRows& rows, const Operand& values, bool right) {
  searching::searchsorted(launch, out, rows, values, right);
}

}  // namespace ndops::detail
