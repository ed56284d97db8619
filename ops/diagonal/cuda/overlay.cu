// Writes matrices with a given diagonal in one pass: a vectorised copy that patches the diagonal in as it goes.
#include <ndops/type_switch.hpp>

#include "ops/diagonal/helpers.hpp"
#include "ops/diagonal/tuning.hpp"
#include "ops/engine/cuda/indexing.cuh"
#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/staging.hpp"

namespace ndops::detail {
namespace {

using namespace overlaying;

/// Positions count elements of the dense output.
struct OverlayPlan {
  std::int64_t size;
  Divisor matrix_size;
  /// Within a matrix, the diagonal is `length` elements, `step` apart, from `start`.
  std::int64_t start, length;
  Divisor step;
};

/// Puts into `pack`, which starts at position `first`, the diagonal elements that fall within it.
template <class T>
__device__ __forceinline__ void patch(Pack<T>& pack, std::int64_t first, PackSpan span, const OverlayPlan& plan,
                                      const T* __restrict__ diagonal) {
  const auto [matrix, within] = plan.matrix_size.divide(first + span.begin);
  const std::int64_t step = plan.step.value();
  std::int64_t i = within <= plan.start ? 0 : plan.step.divide(within - plan.start + step - 1).quotient;
  std::int64_t matrix_start = span.begin - within;
  for (diagonal += matrix * plan.length;; ++i) {
    if (i >= plan.length) {
      i = 0;
      matrix_start += plan.matrix_size.value();
      diagonal += plan.length;
    }
    const std::int64_t hit = matrix_start + plan.start + i * step;
    if (hit >= span.end) return;
    const T value = diagonal[i];
#pragma unroll
    for (int e = 0; e < kPerPack<T>; ++e) pack.at[e] = e == static_cast<int>(hit) ? value : pack.at[e];
  }
}

// A flat copy, or a flat clearing, in aligned packs. Each pack is patched in registers on its way through.
template <class T>
__global__ void __launch_bounds__(kThreads)
    overlay(OverlayPlan plan, T* __restrict__ out, const T* __restrict__ background, const T* __restrict__ diagonal) {
  constexpr int kPer = kPerPack<T>;
  const std::int64_t id = static_cast<std::int64_t>(blockIdx.x) * kThreads * kPacksPerThread + threadIdx.x;
  const auto first = [&](int u) { return (id + u * kThreads) * kPer - misalignment<kPer>(out); };
  const auto span = [&](int u) { return PackSpan::of<kPer>(first(u), plan.size); };
  Pack<T> packs[kPacksPerThread] = {};
#pragma unroll
  for (int u = 0; u < kPacksPerThread; ++u) {
    if (background != nullptr && first(u) < plan.size) packs[u] = load_pack<kPer>(background + first(u), 1, span(u));
  }
#pragma unroll
  for (int u = 0; u < kPacksPerThread; ++u) {
    if (first(u) >= plan.size) return;
    patch(packs[u], first(u), span(u), plan, diagonal);
    store_pack(out + first(u), 1, span(u), packs[u]);
  }
}

}  // namespace

void helpers::overlay_diagonal(Cuda launch, const Operand& out, const Operand* background, const Operand& diagonal,
                               std::int64_t offset) {
  const bool flat_background = background == nullptr || (background->layout.is_dense() && background->data != out.data);
  if (!out.layout.is_dense() || !flat_background || diagonal.size() == 0) {
    return overlay_in_two_steps(launch, out, background, diagonal, offset);
  }
  const Operand dense_diagonal = dense(launch, diagonal);
  const std::int64_t rows = out.layout.extent(out.rank() - 2);
  const std::int64_t columns = out.shape().back();
  const OverlayPlan plan{out.size(), rows * columns, offset >= 0 ? offset : -offset * columns, diagonal.shape().back(),
                         columns + 1};
  switch_width(out.dtype, [&]<class T>(T) {
    const std::int64_t blocks = ceil_div(packs_covering(out.as<T>(), out.size()), kThreads * kPacksPerThread);
    launch_kernel(launch, overlay<T>, {blocks, kThreads}, plan, out.as<T>(),
                  background != nullptr ? background->as<T>() : nullptr, dense_diagonal.as<T>());
  });
}

}  // namespace ndops::detail
