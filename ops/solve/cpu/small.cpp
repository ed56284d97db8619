// The algorithms of ../small.hpp, with each matrix on a thread's stack.
#include "ops/solve/small.hpp"

#include "ops/engine/cpu/visit.hpp"
#include "ops/solve/tuning.hpp"

namespace ndops::detail {

using namespace solving;

void helpers::solve_small(Cpu launch, const Job& job, const Operand& statuses) {
  const Loop<4> loop = batch_loop(job);
  const int threads = threads_for(job.a.size() * (is_iterative(job.method) ? 16 : 4));
  switch_algorithm(job, [&]<class Algorithm, class T>(Algorithm, T) {
    const Batch<T> batch(*launch, job, statuses, false);
    parallel_for(threads, loop.size(), [&](std::int64_t first, std::int64_t last, int) {
      loop.for_each(first, last, [&, number = first](const Offsets<4>& at) mutable {
        Workspace<T, std::same_as<Algorithm, SmallCholesky> ? kMaxCpuCholesky : kMaxCpuDirect> space;
        batch.template run<Algorithm>(batch.problem(at), space, number++);
      });
    });
  });
}

}  // namespace ndops::detail
