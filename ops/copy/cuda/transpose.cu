// Chooses between the transposing kernels, and plans their tiles.
#include <ndops/type_switch.hpp>

#include "ops/copy/cuda/transpose.cuh"
#include "ops/copy/cuda/transpose_kernels.cuh"

namespace ndops::detail {
namespace {

using namespace copying;

constexpr int kTarget = 0, kSource = 1;

template <class T>
bool fits_squares(const Loop<2>& loop, const T* target, const T* source) {
  constexpr int kSide = kSquare<T>;
  const int across = loop.fastest(kSource);
  if (across == 0 || loop[0].strides[kTarget] != 1 || loop[across].strides[kSource] != 1) return false;
  if (misalignment<kSide>(target) != 0 || misalignment<kSide>(source) != 0) return false;
  for (int i = 0; i < loop.rank(); ++i) {
    const auto [extent, strides] = loop[i];
    if ((i == 0 || i == across) && (extent % kSide != 0 || extent < kSide * kMinSquares)) return false;
    if ((i != 0 && strides[kTarget] % kSide != 0) || (i != across && strides[kSource] % kSide != 0)) return false;
  }
  return true;
}

template <class T>
void by_squares(Cuda launch, Loop<2> batches, T* target, const T* source) {
  const LoopAxis<2> across = batches.take(batches.fastest(kSource));
  const LoopAxis<2> down = batches.take(0);
  SquarePlan plan{across.extent / kSquare<T>,
                  down.extent / kSquare<T>,
                  ceil_log2(kThreads) / 2,
                  {},
                  {},
                  across.strides[kTarget],
                  down.strides[kSource],
                  batches};
  if (plan.across == kMinSquares) plan.log_block_across = ceil_log2(kMinSquares);
  if (plan.down == kMinSquares) plan.log_block_across = ceil_log2(kThreads / kMinSquares);
  plan.blocks_down = ceil_div(plan.down, kThreads >> plan.log_block_across);
  plan.blocks_across = ceil_div(plan.across, 1 << plan.log_block_across);
  const std::int64_t blocks = plan.blocks_down.value() * plan.blocks_across.value() * batches.size();
  launch_kernel(launch, transpose_squares<T>, {blocks, kThreads}, plan, target, source);
}

/// Grows a tile by doubling whichever of the target's and the source's runs is the shorter.
class TileChooser {
 public:
  TileChooser(const Loop<2>& loop, int capacity) : loop_(loop), capacity_(capacity) {
    std::ranges::fill(extents_, 1);
    for (bool open[] = {true, true}; open[kTarget] || open[kSource];) {
      const int side =
          !open[kSource] || (open[kTarget] && run(kTarget).length <= run(kSource).length) ? kTarget : kSource;
      open[side] = grow(run(side).next_axis);
    }
  }

  int extent(int axis) const { return extents_[axis]; }

 private:
  struct Run {
    std::int64_t length;
    int next_axis;  // the fastest that the tile does not yet span, or -1
  };

  Run run(int side) const {
    Run run{1, -1};
    const auto stride_order = [&](int axis) { return Loop<2>::stride_order(loop_[axis].strides[side]); };
    for (int i = 0; i < loop_.rank(); ++i) {
      if (extents_[i] < loop_[i].extent && (run.next_axis < 0 || stride_order(i) < stride_order(run.next_axis)))
        run.next_axis = i;
    }
    for (int i = 0; i < loop_.rank(); ++i) {
      if (run.next_axis < 0 || stride_order(i) <= stride_order(run.next_axis)) run.length *= extents_[i];
    }
    return run;
  }

  bool grow(int axis) {
    if (axis < 0 || (extents_[axis] == 1 && axes_used_ == 3)) return false;
    const int others = volume_ / extents_[axis];
    const std::int64_t whole = loop_[axis].extent;
    // An axis that nearly fits is taken whole, which leaves no sliver of a tile at its end.
    const bool finish = whole <= 3 * extents_[axis] && whole * others <= capacity_;
    const int grown = finish ? static_cast<int>(whole) : 2 * extents_[axis];
    if (grown * others > capacity_) return false;
    axes_used_ += extents_[axis] == 1 ? 1 : 0;
    extents_[axis] = grown;
    volume_ = grown * others;
    return true;
  }

  const Loop<2>& loop_;
  int capacity_;
  int extents_[kMaxRank];
  int volume_ = 1, axes_used_ = 0;
};

template <bool FewRegisters, class T>
void by_tiles(Cuda launch, const Loop<2>& loop, T* target, const T* source) {
  const TileChooser chosen(loop, (FewRegisters ? kSmallTileBytes : kLargeTileBytes) / sizeof(T));
  LoopAxis<2> axes[3];
  TileExtents tile{1, 1, 1};
  Loop<2> batches;
  for (int i = 0, used = 0; i < loop.rank(); ++i) {
    if (chosen.extent(i) == 1) {
      batches.add(loop[i]);
    } else {
      axes[used] = loop[i];
      tile[used++] = chosen.extent(i);
    }
  }
  // In shared memory the tile is in the target's order. Its pitches are odd numbers of banks, or of elements where a
  // thread moves a bank's worth.
  constexpr int kUnit = FewRegisters ? std::max<int>(4 / sizeof(T), 1) : 1;
  const auto padded = [](int pitch) { return pitch % (2 * kUnit) == 0 && pitch >= 8 * kUnit ? pitch + kUnit : pitch; };
  const TileExtents pitches{1, padded(tile[0]), padded(padded(tile[0]) * tile[1])};

  const TileGrid grid({axes[0].extent, axes[1].extent, axes[2].extent}, tile);
  const auto layout = [&](int side) {
    return TileLayout(grid, {axes[0].strides[side], axes[1].strides[side], axes[2].strides[side]}, pitches);
  };
  launch_kernel(launch, transpose_tiles<T, FewRegisters>,
                {grid.tiles() * batches.size(), kThreads, round_up(pitches[2] * tile[2] * int{sizeof(T)}, kPackBytes)},
                {grid, layout(kTarget), layout(kSource), batches}, target, source);
}

}  // namespace

bool needs_transpose(const Loop<2>& loop, DType dtype) {
  Loop<2> rest = loop;
  for (std::int64_t run_bytes = size_of(dtype); run_bytes < kEfficientRunBytes && rest.rank() > 1;) {
    if (rest[0].strides[kSource] != 0 && rest.fastest(kSource) != 0) return true;
    run_bytes *= rest.take(0).extent;
  }
  return false;
}

void transpose(Cuda launch, const Loop<2>& loop, const Operand& target, const Operand& source) {
  switch_width(target.dtype, [&]<class T>(T) {
    T* to = target.as<T>();
    const T* from = source.as<T>();
    if (fits_squares(loop, to, from)) by_squares(launch, loop, to, from);
    else if (loop[0].extent < kLongRow || loop[loop.fastest(kSource)].extent < kLongRow)
      by_tiles<true>(launch, loop, to, from);
    else by_tiles<sizeof(T) >= 4>(launch, loop, to, from);
  });
}

}  // namespace ndops::detail
