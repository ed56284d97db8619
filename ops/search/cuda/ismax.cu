// ismax as an argmax reduction, and then a one-hot write. Each of the two streams one way, at full speed.
#include <ndops/type_switch.hpp>
#include <optional>

#include "ops/engine/copy.hpp"
#include "ops/engine/cuda/indexing.cuh"
#include "ops/engine/cuda/pack.cuh"
#include "ops/search/cuda/ismax_tiles.cuh"
#include "ops/search/tuning.hpp"

namespace ndops::detail {
namespace searching {
namespace {

/// The longest TAD whose positions fit a byte.
constexpr int kShortTad = 256;

/// A dense output as [outer, length, inner], with a TAD along the middle.
struct OneHotPlan {
  std::int64_t size;
  Divisor length, inner;
};

std::optional<OneHotPlan> plan_one_hot(const Operand& out, const Tads& tads) {
  const Loop<1> within = loop_over(tads.tad).merged();
  if (!out.layout.is_dense() || within.rank() != 1 || within.size() > kShortTad) return std::nullopt;
  return OneHotPlan{out.size(), within.size(), within[0].strides[0]};
}

// Short TADs: a flat sweep in aligned packs. Each element compares its own position with its TAD's argmax.
template <class T>
__global__ void __launch_bounds__(kThreads)
    write_one_hot(OneHotPlan plan, T* __restrict__ out, const std::uint8_t* __restrict__ positions, T one) {
  constexpr int kPer = kPerPack<T>;
  const std::int64_t id = static_cast<std::int64_t>(blockIdx.x) * kThreads * kPacksPerThread + threadIdx.x;
  const int length = static_cast<int>(plan.length.value());
  const std::int64_t inner = plan.inner.value();
#pragma unroll
  for (int u = 0; u < kPacksPerThread; ++u) {
    const std::int64_t first = (id + u * kThreads) * kPer - misalignment<kPer>(out);
    if (first >= plan.size) return;
    const PackSpan span = PackSpan::of<kPer>(first, plan.size);
    const auto [row, column] = plan.inner.divide(first + span.begin);
    const auto [outer, along] = plan.length.divide(row);
    const std::uint8_t* argmax = positions + outer * inner + column;
    int position = static_cast<int>(along);
    Pack<T> pack;
    if (span.size() == kPer && inner - column >= kPer) {
      const auto argmaxes = same_bits<Pack<std::uint8_t, kPer>>(load_pack_bits<kPer>(argmax));
#pragma unroll
      for (int e = 0; e < kPer; ++e) pack.at[e] = argmaxes.at[e] == position ? one : 0;
    } else {  // the pack crosses the end of a row
      const int row_length = static_cast<int>(std::min<std::int64_t>(inner, kPer));
      int left = static_cast<int>(std::min<std::int64_t>(inner - column, kPer));
#pragma unroll
      for (int e = 0; e < kPer; ++e) {
        if (!span.has(e)) continue;
        pack.at[e] = *argmax++ == position ? one : 0;
        if (--left > 0) continue;
        left = row_length;
        if (++position == length) position = 0;
        else argmax -= inner;
      }
    }
    store_pack(out + first, 1, span, pack);
  }
}

struct MarkPlan {
  std::int64_t tads;
  DeviceLoop<1> starts, within;
};

// Long TADs, or any layout: the output has been cleared, and a thread for each TAD writes its one.
template <class T>
__global__ void __launch_bounds__(kThreads)
    mark_positions(const __grid_constant__ MarkPlan plan, T* out, const std::int64_t* positions, T one) {
  const std::int64_t tad = thread_in_grid();
  if (tad < plan.tads) out[plan.starts(tad)[0] + plan.within(positions[tad])[0]] = one;
}

}  // namespace
}  // namespace searching

void helpers::ismax(Cuda launch, const Operand& out, const Operand& x, AxisSet axes) {
  using namespace searching;
  const Tads tads = tads_of(out.layout, axes);
  if (tads.tad.size() == 1) return fill_bits(launch, out, bits_of(1, out.dtype));
  if (mark_in_tiles(launch, out, x, axes)) return;
  const std::optional<OneHotPlan> one_hot = plan_one_hot(out, tads);
  const Operand positions = launch->scratch(one_hot ? DType::uint8 : DType::int64, tads.starts.shape());
  find_extremes(launch, {positions, x, axes}, Seek::maximum);
  switch_width(out.dtype, [&]<class T>(T) {
    const auto one = static_cast<T>(bits_of(1, out.dtype));
    if (one_hot) {
      const std::int64_t blocks = ceil_div(packs_covering(out.as<T>(), out.size()), kThreads * kPacksPerThread);
      return launch_kernel(launch, write_one_hot<T>, {blocks, kThreads}, *one_hot, out.as<T>(),
                           positions.as<std::uint8_t>(), one);
    }
    fill_bits(launch, out, 0);
    launch_kernel(launch, mark_positions<T>, {ceil_div(positions.size(), kThreads), kThreads},
                  {positions.size(), loop_over(tads.starts).merged(), loop_over(tads.tad).merged()}, out.as<T>(),
                  positions.as<std::int64_t>(), one);
  });
}

}  // namespace ndops::detail
