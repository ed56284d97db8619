// Chooses how to transpose.
#include <ndops/type_switch.hpp>

#include "ops/copy/cuda/transpose.cuh"
#include "ops/copy/cuda/transpose_kernels.cuh"

namespace ndops {
namespace {

using namespace transposing;

constexpr int kTarget = 0, kSource = 1;
/// For the lean kernel, of which more blocks fit, and for the other.
constexpr int kLeanBoxBytes = 32 << 10, kBoxBytes = 56 << 10;
/// Narrow elements gain from moving in groups only if both sides have rows this long.
constexpr int kLongRow = 96;
/// Along each side of a block of squares.
constexpr int kFewestSquares = 8;
/// A run of memory this long is read or written at full speed.
constexpr int kEfficientRunBytes = 256;

template <class T>
bool fits_squares(const Loop<2>& loop, const T* target, const T* source) {
  constexpr int kSide = kSquare<T>;
  const int across = loop.fastest(kSource);
  if (across == 0 || loop[0].strides[kTarget] != 1 || loop[across].strides[kSource] != 1) return false;
  if (phase_of<kSide>(target) != 0 || phase_of<kSide>(source) != 0) return false;
  for (int i = 0; i < loop.rank(); ++i) {
    const auto [extent, strides] = loop[i];
    if ((i == 0 || i == across) && (extent % kSide != 0 || extent < kSide * kFewestSquares)) return false;
    if ((i != 0 && strides[kTarget] % kSide != 0) || (i != across && strides[kSource] % kSide != 0)) return false;
  }
  return true;
}

template <class T>
void by_squares(Cuda on, Loop<2> batches, T* target, const T* source) {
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
  if (plan.across == kFewestSquares) plan.log_block_across = ceil_log2(kFewestSquares);
  if (plan.down == kFewestSquares) plan.log_block_across = ceil_log2(kThreads / kFewestSquares);
  plan.blocks_down = ceil_div(plan.down, kThreads >> plan.log_block_across);
  plan.blocks_across = ceil_div(plan.across, 1 << plan.log_block_across);
  const std::int64_t blocks = plan.blocks_down.value() * plan.blocks_across.value() * batches.size();
  launch(on, transpose_squares<T>, {blocks, kThreads}, plan, target, source);
}

/// Grows a box by doubling whichever of the target's and the source's runs is the shorter.
class BoxChooser {
 public:
  BoxChooser(const Loop<2>& loop, int capacity) : loop_(loop), capacity_(capacity) {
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
    int next_axis;  // the fastest that the box does not yet span, or -1
  };

  Run run(int side) const {
    Run run{1, -1};
    const auto pace = [&](int axis) { return Loop<2>::pace(loop_[axis].strides[side]); };
    for (int i = 0; i < loop_.rank(); ++i) {
      if (extents_[i] < loop_[i].extent && (run.next_axis < 0 || pace(i) < pace(run.next_axis))) run.next_axis = i;
    }
    for (int i = 0; i < loop_.rank(); ++i) {
      if (run.next_axis < 0 || pace(i) <= pace(run.next_axis)) run.length *= extents_[i];
    }
    return run;
  }

  bool grow(int axis) {
    if (axis < 0 || (extents_[axis] == 1 && axes_used_ == 3)) return false;
    const int others = volume_ / extents_[axis];
    const std::int64_t whole = loop_[axis].extent;
    // An axis that nearly fits is taken whole, which leaves no sliver of a box at its end.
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

template <bool Lean, class T>
void by_boxes(Cuda on, const Loop<2>& loop, T* target, const T* source) {
  const BoxChooser chosen(loop, (Lean ? kLeanBoxBytes : kBoxBytes) / sizeof(T));
  LoopAxis<2> axes[3];
  BoxExtents box{1, 1, 1};
  Loop<2> batches;
  for (int i = 0, used = 0; i < loop.rank(); ++i) {
    if (chosen.extent(i) == 1) {
      batches.add(loop[i]);
    } else {
      axes[used] = loop[i];
      box[used++] = chosen.extent(i);
    }
  }
  // In shared memory the box is in the target's order. Its pitches are odd numbers of banks, or of elements where a
  // thread moves a bank's worth.
  constexpr int kUnit = Lean ? std::max<int>(4 / sizeof(T), 1) : 1;
  const auto padded = [](int pitch) { return pitch % (2 * kUnit) == 0 && pitch >= 8 * kUnit ? pitch + kUnit : pitch; };
  const BoxExtents pitches{1, padded(box[0]), padded(padded(box[0]) * box[1])};

  const BoxGrid grid({axes[0].extent, axes[1].extent, axes[2].extent}, box);
  const auto layout = [&](int side) {
    return BoxLayout(grid, {axes[0].strides[side], axes[1].strides[side], axes[2].strides[side]}, pitches);
  };
  launch(on, transpose_boxes<T, Lean>,
         {grid.boxes() * batches.size(), kThreads, round_up(pitches[2] * box[2] * int{sizeof(T)}, kPackBytes)},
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

void transpose(Cuda on, const Loop<2>& loop, const Operand& target, const Operand& source) {
  switch_width(target.dtype, [&]<class T>(T) {
    T* to = target.as<T>();
    const T* from = source.as<T>();
    if (fits_squares(loop, to, from)) by_squares(on, loop, to, from);
    else if (loop[0].extent < kLongRow || loop[loop.fastest(kSource)].extent < kLongRow)
      by_boxes<true>(on, loop, to, from);
    else by_boxes<sizeof(T) >= 4>(on, loop, to, from);
  });
}

}  // namespace ndops
