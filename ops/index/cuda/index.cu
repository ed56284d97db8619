// Gathers and scatters, with a thread for each element. Among duplicate indices, an atomic max picks the winner.
#include "ops/engine/cuda/visit.cuh"
#include "ops/index/moves.hpp"

namespace ndops::detail {
namespace {

/// Leaves at each place the number of the last visit to it.
struct ClaimWinner {
  __device__ __forceinline__ void operator()(const Offsets<4>& at, std::int64_t number) const {
    if (const std::int64_t position = indices.at(at[1]); position >= 0)
      atomicMax(winners + at[3] + position * stride, number);
  }

  unsigned long long* winners;
  std::int64_t stride;
  Indices indices;
};

}  // namespace

void helpers::gather(Cuda launch, const Operand& out, const Indexed& from) { indexing::gather(launch, out, from); }

void helpers::put(Cuda launch, const Indexed& to, const Operand& values, const Indexed* winners) {
  if (winners != nullptr) {
    visit_all(launch, indexing::put_loop(to, values, winners),
              ClaimWinner{winners->starts.as<unsigned long long>(), winners->stride, to.indices});
  }
  indexing::put(launch, to, values, winners);
}

}  // namespace ndops::detail
