// Runs the reducers of ../moments.hpp on the CPU's engine.
#include "ops/reduce/moments.hpp"

#include "ops/engine/cpu/reduce.hpp"

namespace ndops::detail {

void helpers::reduce_moment(Cpu launch, const Reduction& job, Moment kind, std::int64_t ddof) {
  reducers::reduce_moment<reducers::OnCpu, reducers::OnCpu>(launch, job, kind, ddof);
}

}  // namespace ndops::detail
