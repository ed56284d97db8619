// Runs ../block.hpp on the GPU.
#include <ndops/type_switch.hpp>

#include "ops/attention/block.hpp"
#include "ops/attention/helpers.hpp"
#include "ops/engine/cuda/launch.cuh"

namespace ndops::detail {
namespace {

using namespace attending;

template <class Registers>
struct ThreadBlock {
  template <class F>
  __device__ __forceinline__ void step(F f) {
    f(static_cast<int>(threadIdx.x), own);
    __syncthreads();
  }

  Registers own;
};

template <class Block, class T>
__global__ void __launch_bounds__(Block::kThreads) attend(const __grid_constant__ Problem<T> job) {
  __shared__ typename Block::Shared shared;
  ThreadBlock<typename Block::Registers> team;
  Block(job, shared, blockIdx.x).run(team);
}

template <class Block, class T>
void attend_by(Cuda launch, const Problem<T>& job) {
  launch_kernel(launch, attend<Block, T>, {Block::blocks_for(job), Block::kThreads}, job);
}

}  // namespace

void helpers::attention(Cuda launch, const AttentionJob& job) {
  switch_floating(job.q.dtype, [&]<class T>(T) {
    const Problem<T> problem(job);
    if (problem.queries <= kMaxSingleQueries) attend_by<OneQuery<T>>(launch, problem);
    else attend_by<ManyQueries<T>>(launch, problem);
  });
}

}  // namespace ndops::detail
