// The loop planner: the axes of several same-shaped operands, ordered and merged into as few loops as possible.
#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ndops/shape_info.hpp>

namespace ndops::detail {

/// An offset, or a stride, in each of N operands.
template <int N>
using Offsets = std::array<std::int64_t, N>;

template <int N>
struct LoopAxis {
  std::int64_t extent = 1;
  Offsets<N> strides{};
};

/// Nested loops over N operands, the innermost first. Axes of extent 1 are left out.
template <int N>
class Loop {
 public:
  int rank() const { return rank_; }
  const LoopAxis<N>& operator[](int i) const { return axes_[i]; }
  const LoopAxis<N>* begin() const { return axes_; }
  const LoopAxis<N>* end() const { return axes_ + rank_; }

  std::int64_t size() const {
    std::int64_t size = 1;
    for (const LoopAxis<N>& axis : *this) size *= axis.extent;
    return size;
  }

  /// Adds a loop outside the others.
  void add(const LoopAxis<N>& axis) {
    if (axis.extent != 1) axes_[rank_++] = axis;
  }

  /// Removes a loop and returns it. One that is not there comes back with extent 1.
  LoopAxis<N> take(int i) {
    if (i < 0 || i >= rank_) return {};
    const LoopAxis<N> axis = axes_[i];
    std::copy(axes_ + i + 1, axes_ + rank_, axes_ + i);
    --rank_;
    return axis;
  }

  /// The loop that moves least, yet moves, in an operand's memory; -1 if there is none.
  int fastest(int operand) const {
    const auto* best = std::min_element(begin(), end(), [&](const auto& a, const auto& b) {
      return stride_order(a.strides[operand]) < stride_order(b.strides[operand]);
    });
    return best == end() || best->strides[operand] == 0 ? -1 : static_cast<int>(best - begin());
  }

  /// The same visits in the same order, with neighbouring loops joined where every operand allows.
  Loop merged() const {
    Loop result;
    for (const LoopAxis<N>& axis : *this) {
      if (result.rank_ > 0 && continues(result.axes_[result.rank_ - 1], axis)) {
        result.axes_[result.rank_ - 1].extent *= axis.extent;
      } else {
        result.add(axis);
      }
    }
    return result;
  }

  /// The same visits in the order of one operand's memory, merged.
  Loop in_memory_order(int operand) const {
    Loop rest = *this;
    Loop sorted;
    while (rest.rank_ > 0) sorted.add(rest.take(std::max(rest.fastest(operand), 0)));
    return sorted.merged();
  }

  /// Calls `visit(offsets)` for the visits numbered from `first` up to `last`.
  template <class Visit>
  void for_each(std::int64_t first, std::int64_t last, Visit visit) const {
    if (first >= last) return;
    std::int64_t counters[kMaxRank];
    Offsets<N> offsets{};
    std::int64_t rest = first;
    for (int i = 0; i < rank_; ++i) {
      counters[i] = rest == 0 ? 0 : rest % axes_[i].extent;
      rest = rest == 0 ? 0 : rest / axes_[i].extent;
      advance(offsets, axes_[i], counters[i]);
    }
    for (std::int64_t left = last - first; left > 0; --left) {
      visit(offsets);
      for (int i = 0; i < rank_; ++i) {
        const bool wraps = ++counters[i] == axes_[i].extent;
        advance(offsets, axes_[i], wraps ? 1 - axes_[i].extent : 1);
        if (!wraps) break;
        counters[i] = 0;
      }
    }
  }
  template <class Visit>
  void for_each(Visit visit) const {
    for_each(0, size(), visit);
  }

  /// Orders strides from fastest to slowest, with 0 last.
  static std::uint64_t stride_order(std::int64_t stride) { return static_cast<std::uint64_t>(std::abs(stride)) - 1; }

 private:
  static bool continues(const LoopAxis<N>& inner, const LoopAxis<N>& outer) {
    for (int k = 0; k < N; ++k) {
      if (outer.strides[k] != inner.strides[k] * inner.extent) return false;
    }
    return true;
  }
  static void advance(Offsets<N>& offsets, const LoopAxis<N>& axis, std::int64_t steps) {
    for (int k = 0; k < N; ++k) offsets[k] += steps * axis.strides[k];
  }

  LoopAxis<N> axes_[kMaxRank];
  int rank_ = 0;
};

/// The stride of `layout` along an axis of the shape, of rank `rank`, that it broadcasts to.
inline std::int64_t broadcast_stride(const ShapeInfo& layout, int axis, int rank) {
  const int own = axis - (rank - layout.rank());
  return own < 0 || layout.extent(own) == 1 ? 0 : layout.stride(own);
}

/// One axis of `first`, with its stride in each layout. The others broadcast to `first`.
template <class... Others>
LoopAxis<1 + sizeof...(Others)> axis_of(int axis, const ShapeInfo& first, const Others&... others) {
  return {first.extent(axis), {first.stride(axis), broadcast_stride(others, axis, first.rank())...}};
}

/// The loops that visit, in C order, the start of each slice along `skipped_axis`.
template <class... Others>
Loop<1 + sizeof...(Others)> loop_around(int skipped_axis, const ShapeInfo& first, const Others&... others) {
  Loop<1 + sizeof...(Others)> loop;
  for (int axis = first.rank() - 1; axis >= 0; --axis) {
    if (axis != skipped_axis) loop.add(axis_of(axis, first, others...));
  }
  return loop;
}

/// The loops that visit every element in C order.
template <class... Others>
Loop<1 + sizeof...(Others)> loop_over(const ShapeInfo& first, const Others&... others) {
  return loop_around(-1, first, others...);
}

/// The loops over a shape in C order, whose offsets are its coordinates.
template <class... Extents>
Loop<sizeof...(Extents)> counted_loop(Extents... extents) {
  constexpr int kRank = sizeof...(Extents);
  const std::int64_t shape[] = {extents...};
  Loop<kRank> loop;
  for (int axis = kRank - 1; axis >= 0; --axis) {
    LoopAxis<kRank> counter{shape[axis]};
    counter.strides[axis] = 1;
    loop.add(counter);
  }
  return loop;
}

}  // namespace ndops::detail
