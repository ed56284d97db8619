// Products of many tiny matrices, for which a library's tiles would be nearly all padding.
#include <ndops/type_switch.hpp>

#include "ops/engine/cuda/visit.cuh"
#include "ops/linalg/cuda/tuning.hpp"
#include "ops/linalg/helpers.hpp"

namespace ndops::detail {
namespace {

/// The naive algorithm. A thread takes the same element of several results, which share the work of finding its place.
/// Its neighbours find a and b in L1.
template <class T>
struct DotProducts {
  /// The offsets are in the result, in a, in b, and along the batch.
  __device__ __forceinline__ void operator()(const Offsets<4>& at, std::int64_t /*number*/) const {
    const auto is_inside = [&](int u) { return at[3] + u * step[3] < count; };
    const T *row[kTinyProductsPerThread], *column[kTinyProductsPerThread];
    Widened<T> sums[kTinyProductsPerThread] = {};
#pragma unroll
    for (int u = 0; u < kTinyProductsPerThread; ++u) {  // those past the end repeat the first
      row[u] = a + at[1] + (is_inside(u) ? u * step[1] : 0);
      column[u] = b + at[2] + (is_inside(u) ? u * step[2] : 0);
    }
#pragma unroll 2
    for (int k = 0; k < depth; ++k) {
#pragma unroll
      for (int u = 0; u < kTinyProductsPerThread; ++u)
        sums[u] = std::fma(widen(row[u][k * a_stride]), widen(column[u][k * b_stride]), sums[u]);
    }
#pragma unroll
    for (int u = 0; u < kTinyProductsPerThread; ++u) {
      if (is_inside(u)) out[at[0] + u * step[0]] = convert<T>(sums[u]);
    }
  }

  T* out;
  const T *a, *b;
  int depth;
  std::int64_t a_stride, b_stride;
  /// The extent of the longest batch axis, and how far apart a thread's products are along it.
  std::int64_t count;
  Offsets<4> step;
};

}  // namespace

bool helpers::multiply_tiny(Cuda launch, const Operand& out, const Operand& a, const Operand& b) {
  const int last = out.rank() - 1;
  const std::int64_t results = out.shape()[last - 1] * out.shape()[last], depth = a.shape()[last];
  if (out.size() == results || depth > kMaxTinyDepth || results * depth > kMaxTinyProduct) return false;
  Loop<3> batches = batches_of(out, a, b);
  const LoopAxis<3> longest =
      batches.take(static_cast<int>(std::ranges::max_element(batches, {}, &LoopAxis<3>::extent) - batches.begin()));
  const std::int64_t share = ceil_div(longest.extent, kTinyProductsPerThread);
  const auto [in_out, in_a, in_b] = longest.strides;
  Loop<4> loop;
  loop.add({out.shape()[last], {out.layout.stride(last), 0, b.layout.stride(last), 0}});
  loop.add({out.shape()[last - 1], {out.layout.stride(last - 1), a.layout.stride(last - 1), 0, 0}});
  loop.add({share, {in_out, in_a, in_b, 1}});
  for (const auto& [extent, strides] : batches) loop.add({extent, {strides[0], strides[1], strides[2], 0}});
  switch_floating(out.dtype, [&]<class T>(T) {
    visit_all(launch, loop.in_memory_order(0),
              DotProducts<T>{out.as<T>(),
                             a.as<T>(),
                             b.as<T>(),
                             static_cast<int>(depth),
                             a.layout.stride(last),
                             b.layout.stride(last - 1),
                             longest.extent,
                             {share * in_out, share * in_a, share * in_b, share}});
  });
  return true;
}

}  // namespace ndops::detail
