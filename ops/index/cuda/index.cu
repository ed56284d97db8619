#include "ops/common/cuda/visit.cuh"
#include "ops/index/moves.hpp"

namespace ndops {
namespace {

/// Leaves at each place the number of the last visit to it.
struct ClaimTurn {
  __device__ __forceinline__ void operator()(const Offsets<4>& at, std::int64_t number) const {
    if (const std::int64_t position = indices.at(at[1]); position >= 0)
      atomicMax(turns + at[3] + position * stride, number);
  }

  unsigned long long* turns;
  std::int64_t stride;
  Indices indices;
};

}  // namespace

void helpers::gather(Cuda on, const Operand& out, const Indexed& from) { indexing::gather(on, out, from); }

void helpers::put(Cuda on, const Indexed& to, const Operand& values, const Indexed* turns) {
  if (turns != nullptr) {
    visit_all(on, indexing::put_loop(to, values, turns),
              ClaimTurn{turns->starts.as<unsigned long long>(), turns->stride, to.indices});
  }
  indexing::put(on, to, values, turns);
}

}  // namespace ndops
