// pad as one kernel that walks the output.
#include <ndops/type_switch.hpp>

#include "ops/engine/cuda/output_walk.cuh"
#include "ops/join/by_copies.hpp"

namespace ndops::detail {
namespace {

using namespace joining;
using namespace walking;

/// An axis of the output, of which `inside` positions from `before` on are the input's.
struct PaddedAxis {
  Divisor32 extent;
  int before = 0, inside = 1, stride = 0;

  /// `position` is counted from the input's first.
  __device__ __forceinline__ bool is_inside(int position) const {
    return static_cast<unsigned>(position) < static_cast<unsigned>(inside);
  }
};

struct PadPlan {
  OutputRuns runs;
  /// The innermost first. There are at least three, of which some may have an extent of 1.
  int rank;
  PaddedAxis axes[kMaxRank];
};

template <class T>
struct PaddedReader {
  /// Finds the input's row for this row of the output.
  __device__ __forceinline__ void enter_row() {
    int rest = row;
    start = x;
    has_row = true;
    const auto step = [&](const PaddedAxis& axis) {
      const auto [outer, position] = axis.extent.divide(rest);
      has_row &= axis.is_inside(position - axis.before);
      start += std::int64_t{position - axis.before} * axis.stride;
      rest = outer;
    };
    step(plan.axes[1]);
    step(plan.axes[2]);
#pragma unroll 1
    for (int i = 3; i < plan.rank; ++i) step(plan.axes[i]);
  }
  __device__ __forceinline__ const T* adjacent() const {
    const PaddedAxis& along = plan.axes[0];
    const bool is_whole = column >= 0 && column + kPerPack<T> <= along.inside;
    return has_row && along.stride == 1 && is_whole ? start + column : nullptr;
  }
  __device__ __forceinline__ T next() {
    const PaddedAxis& along = plan.axes[0];
    if (column + along.before == along.extent.value()) {
      column = -along.before;
      ++row;
      enter_row();
    }
    const int position = column++;
    return has_row && along.is_inside(position) ? __ldg(start + std::int64_t{position} * along.stride) : value;
  }

  const PadPlan& plan;
  const T* x;
  T value;
  /// The row is the output's, and the column is the input's.
  int row, column;
  const T* start = nullptr;
  bool has_row = false;
};

// A gather: a thread finds the row and the column of each of its packs, and reads on from there.
template <class T>
__global__ void __launch_bounds__(kThreads)
    pad_rows(const __grid_constant__ PadPlan plan, T* out, const T* x, T value) {
  const int first = static_cast<int>(blockIdx.x) * kPacksPerBlock;
  write_packs(out, plan.runs, first, min(first + kPacksPerBlock, plan.runs.packs), [&](int position) {
    const auto [row, column] = plan.axes[0].extent.divide(position);
    PaddedReader<T> reader{plan, x, value, row, column - plan.axes[0].before};
    reader.enter_row();
    return reader;
  });
}

/// An axis that has no padding joins the next, where the input allows.
void add_axes(PadPlan& plan, const Operand& out, const Operand& x, const Dims& before) {
  for (int i = x.rank() - 1; i >= 0; --i) {
    const PaddedAxis axis{out.shape()[i], static_cast<int>(before[i]), static_cast<int>(x.shape()[i]),
                          static_cast<int>(x.layout.stride(i))};
    if (axis.extent.value() == 1) continue;
    PaddedAxis& inner = plan.axes[std::max(plan.rank - 1, 0)];
    const int run = inner.inside;
    if (plan.rank > 0 && run == inner.extent.value() && axis.stride == std::int64_t{inner.stride} * run)
      inner = {axis.extent.value() * run, axis.before * run, axis.inside * run, inner.stride};
    else plan.axes[plan.rank++] = axis;
  }
  plan.rank = std::max(plan.rank, 3);
}

}  // namespace

void helpers::pad(Cuda launch, const Operand& out, const Operand& x, const Dims& before, std::uint64_t bits) {
  if (x.size() == 0) return fill_bits(launch, out, bits);
  const bool is_small = fits_32_bits(out.size()) && std::ranges::all_of(x.layout.strides(), fits_32_bits);
  if (!is_small || !out.layout.is_dense() || runs_across(out.view(ShapeInfo(x.shape())), x))
    return pad_by_copies(launch, out, x, before, bits);
  switch_width(out.dtype, [&]<class T>(T) {
    PadPlan plan{{out.as<T>(), 1, out.size(), 0}, 0, {}};
    add_axes(plan, out, x, before);
    launch_kernel(launch, pad_rows<T>, {ceil_div(plan.runs.packs, kPacksPerBlock), kThreads}, plan, out.as<T>(),
                  x.as<T>(), static_cast<T>(bits));
  });
}

}  // namespace ndops::detail
