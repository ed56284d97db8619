#include "ops/reduce/moments.hpp"

#include "ops/common/cpu/reduce.hpp"

namespace ndops {

void helpers::reduce_moment(Cpu on, const Reduction& job, Moment kind, std::int64_t ddof) {
  reducers::reduce_moment<reducers::OnCpu, reducers::OnCpu>(on, job, kind, ddof);
}

}  // namespace ndops
