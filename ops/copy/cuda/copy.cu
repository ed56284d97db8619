// Copies by a map, or by a transpose if the source runs across the target.
#include "ops/copy/conversion.hpp"
#include "ops/copy/cuda/transpose.cuh"
#include "ops/copy/tuning.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/cuda/map.cuh"

namespace ndops::detail {

using namespace copying;

void helpers::copy(Cuda launch, const Operand& target, const Operand& source) {
  if (target.size() == 0) return;
  const Loop<2> loop = loop_over(target.layout, source.layout).in_memory_order(0);
  if (needs_transpose(loop, target.dtype)) return transpose(launch, loop, target, source);
  switch_width(target.dtype, [&]<class T>(T) { map<T, T>(launch, ConvertTo<T>(), target, source); });
}

bool helpers::runs_across(const Operand& target, const Operand& source) {
  return source.size() > kMaxCachedElements && source.size() == target.size() &&
         needs_transpose(loop_over(target.layout, source.layout).in_memory_order(0), source.dtype);
}

}  // namespace ndops::detail
