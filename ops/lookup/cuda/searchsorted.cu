#include "ops/common/cuda/visit.cuh"
#include "ops/lookup/bisect.hpp"

namespace ndops {

void helpers::searchsorted(Cuda on, const Operand& out, const SortedRows& rows, const Operand& values, bool right) {
  lookup::searchsorted(on, out, rows, values, right);
}

}  // namespace ndops
