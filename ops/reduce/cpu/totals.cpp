#include "ops/reduce/totals.hpp"

#include "ops/common/cpu/reduce.hpp"

namespace ndops {

void helpers::reduce_total(Cpu on, const Reduction& job, Total kind) {
  reducers::reduce_total<reducers::OnCpu>(on, job, kind);
}

}  // namespace ndops
