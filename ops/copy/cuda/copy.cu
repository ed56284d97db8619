#include "ops/common/cuda/map.cuh"
#include "ops/copy/conversion.hpp"
#include "ops/copy/cuda/transpose.cuh"
#include "ops/copy/helpers.hpp"
#include "shape/views.hpp"

namespace ndops {

void helpers::copy(Cuda on, const Operand& target, const Operand& source) {
  if (target.size() == 0) return;
  const Loop<2> loop = loop_over(target.layout, source.layout).in_memory_order(0);
  if (needs_transpose(loop, target.dtype)) return transpose(on, loop, target, source);
  switch_width(target.dtype, [&]<class T>(T) { map<T, T>(on, ConvertTo<T>(), target, source); });
}

Operand helpers::aligned_with(Cuda on, const Operand& target, const Operand& source) {
  // A small array is served from cache in any order, and saves a launch by going without.
  constexpr std::int64_t kCachedElements = 1 << 16;
  if (source.size() <= kCachedElements || source.size() != target.size()) return source;
  if (!needs_transpose(loop_over(target.layout, source.layout).in_memory_order(0), source.dtype)) return source;
  const Operand turned{{source.dtype, dense_like(target.layout)}, on->scratch(source.dtype, target.shape()).data};
  helpers::copy(on, turned, source);
  return turned;
}

}  // namespace ndops
