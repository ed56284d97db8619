#include "ops/copy/helpers.hpp"
#include "ops/scan/cuda/kernel.cuh"

namespace ndops {

void helpers::scan(Cuda on, const ScanJob& job) {
  using namespace scanning;
  if (job.out.layout.extent(job.axis) == 1 && !job.exclusive) return copy_or_cast(on, job.out, job.values);
  switch_operator<Wrapping>(job, [&]<class Operator>(const Operator& op) {
    using T = typename Operator::Value;
    const Plan plan = make_plan(job, sizeof(typename Operator::State));
    if (plan.scattered) {  // transposing first costs less
      if (const Operand values = aligned_with(on, job.out, job.values); values.data != job.values.data) {
        return scan(on, {job.kind, job.axis, job.exclusive, job.reverse, job.out, values, job.weights});
      }
    }
    const std::int64_t words = kWordsPerLine + plan.tiles * published_words<typename Operator::State>(plan.width);
    auto* carries = plan.chunks > 1 ? zeroed_scratch<std::uint64_t>(on, words) : nullptr;
    launch(on, scan_tiles<Operator>, {plan.tiles, kThreads, plan.elements * Operator::kInputs * int{sizeof(T)}}, plan,
           op, job.out.as<T>(), job.values.data, job.weights.as<T>(), carries);
  });
}

}  // namespace ndops
