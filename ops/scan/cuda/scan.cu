// Plans a scan, and launches single_pass.cuh's kernel with the job's operator.
#include "ops/engine/copy.hpp"
#include "ops/engine/staging.hpp"
#include "ops/scan/cuda/single_pass.cuh"

namespace ndops::detail {

void helpers::scan(Cuda launch, const ScanJob& job) {
  using namespace scanning;
  if (job.out.layout.extent(job.axis) == 1 && !job.exclusive) return copy_or_cast(launch, job.out, job.values);
  switch_operator<Wrapping>(job, [&]<class Operator>(const Operator& op) {
    using T = typename Operator::Value;
    const Plan plan = make_plan(job, sizeof(typename Operator::State));
    if (plan.has_short_runs) {
      if (const Operand values = aligned_with(launch, job.out, job.values); values.data != job.values.data) {
        return scan(launch, {job.kind, job.axis, job.exclusive, job.reverse, job.out, values, job.weights});
      }
    }
    const std::int64_t words = kWordsPerLine + plan.count * published_words<typename Operator::State>(plan.width);
    auto* carries = plan.tiles_per_slice > 1 ? zeroed_scratch<std::uint64_t>(launch, words) : nullptr;
    launch_kernel(launch, single_pass_scan<Operator>,
                  {plan.count, kThreads, plan.elements * Operator::kInputs * int{sizeof(T)}}, plan, op, job.out.as<T>(),
                  job.values.data, job.weights.as<T>(), carries);
  });
}

}  // namespace ndops::detail
