// The algorithms of ../small.hpp, with a thread for each matrix: in its registers if it fits, else in scratch memory.
#include "ops/engine/cuda/visit.cuh"
#include "ops/solve/small.hpp"
#include "ops/solve/tuning.hpp"

namespace ndops::detail {

using namespace solving;

void helpers::solve_small(Cuda launch, const Job& job, const Operand& statuses) {
  const std::int64_t side = std::max(job.rows(), job.columns());
  switch_algorithm(job, [&]<class Algorithm, class T>(Algorithm, T) {
    const auto run = [&](const auto& each_matrix) { visit_all(launch, batch_loop(job), each_matrix); };
    if (side <= kRegisterSide) return run(EachMatrix<Algorithm, T, kRegisterSide>(*launch, job, statuses));
    if constexpr (std::same_as<Algorithm, SmallSystem> || std::same_as<Algorithm, SmallCholesky>) {
      if (side <= 2 * kRegisterSide) return run(EachMatrix<Algorithm, T, 2 * kRegisterSide>(*launch, job, statuses));
    }
    run(EachMatrix<Algorithm, T, 0>(*launch, job, statuses));
  });
}

}  // namespace ndops::detail
