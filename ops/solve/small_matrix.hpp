// Where one thread keeps a small matrix, and the loops over it.
#pragma once

#include <cmath>
#include <limits>

#include "ops/element/arithmetic.hpp"
#include "ops/solve/helpers.hpp"

namespace ndops::detail::solving {

template <class T>
inline constexpr T kEpsilon = std::numeric_limits<T>::epsilon();

template <class T>
NDOPS_HOST_DEVICE bool is_finite(T x) {
  return std::abs(x) <= std::numeric_limits<T>::max();
}

NDOPS_HOST_DEVICE bool holds(Part part, std::int64_t row, std::int64_t column) {
  return part == Part::whole || (part == Part::lower ? column <= row : column >= row);
}

/// A matrix in memory.
template <class T>
struct Strided {
  NDOPS_HOST_DEVICE T& operator()(std::int64_t row, std::int64_t column = 0) const {
    return data[row * row_stride + column * column_stride];
  }
  NDOPS_HOST_DEVICE Strided shifted(std::int64_t offset) const { return {data + offset, row_stride, column_stride}; }

  T* data;
  std::int64_t row_stride, column_stride;
};

/// The first of an operand's matrices.
template <class T>
Strided<T> first_of(const Operand& matrices) {
  if (matrices.data == nullptr) return {};
  return {matrices.as<T>(), matrices.layout.stride(-2), matrices.layout.stride(-1)};
}

/// The loops over the leading axes of `first` in C order, with offsets in each operand that has data.
template <class... Others>
Loop<1 + sizeof...(Others)> batch_loop(const Operand& first, const Others&... others) {
  Loop<1 + sizeof...(Others)> loop;
  for (int axis = first.rank() - 3; axis >= 0; --axis) {
    const auto stride = [&](const Operand& x) { return x.data == nullptr ? 0 : x.layout.stride(axis); };
    loop.add({first.layout.extent(axis), {stride(first), stride(others)...}});
  }
  return loop.merged();
}

/// A matrix among a thread's own variables.
template <class T, int Rows, int Columns>
struct Local {
  NDOPS_HOST_DEVICE T& operator()(int row, int column = 0) { return elements[row][column]; }

  T elements[Rows][Columns];
};

/// What a thread works in: a matrix `a` of the problem's size, a square `v` of its shorter side, and a vector `w` of
/// its longer. With a `Side`, they are the thread's own, and on the GPU every loop is unrolled to that length, so that
/// each subscript is a constant and each element a register. Without, they are in scratch memory.
template <class T, int Side>
struct Workspace {
  static constexpr bool kUnrolls = kIsDeviceCode && Side > 0;
  template <int Columns>
  using Matrix = std::conditional_t<Side == 0, Strided<T>, Local<T, std::max(Side, 1), std::max(Columns, 1)>>;

  /// Calls `f(i)` from `first` up to `last`.
  template <class F>
  static NDOPS_HOST_DEVICE void up(int first, int last, const F& f) {
    if constexpr (kUnrolls) {
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
      for (int i = 0; i < Side; ++i) {
        if (i >= first && i < last) f(i);
      }
    } else {
      for (int i = first; i < last; ++i) f(i);
    }
  }

  /// Calls `f(i)` from `last - 1` down to 0.
  template <class F>
  static NDOPS_HOST_DEVICE void down(int last, const F& f) {
    if constexpr (kUnrolls) up(Side - last, Side, [&](int i) { f(Side - 1 - i); });
    else up(0, last, [&](int i) { f(last - 1 - i); });
  }

  Matrix<Side> a, v;
  Matrix<1> w;
};

/// One matrix of a Job.
template <class T>
struct Problem {
  Strided<T> a, others[3];
  int rows, columns, sides;
  Part part;
};

template <class T>
NDOPS_HOST_DEVICE void swap_values(T& x, T& y) {
  const T first = x;
  x = y;
  y = first;
}

/// Reads the problem's part of its matrix into `space.a`, with zeros elsewhere. Returns whether it is finite.
template <class T, class Space>
NDOPS_HOST_DEVICE bool load(const Problem<T>& problem, Space& space) {
  bool finite = true;
  Space::up(0, problem.rows, [&](int i) {
    Space::up(0, problem.columns, [&](int j) {
      space.a(i, j) = holds(problem.part, i, j) ? problem.a(i, j) : 0;
      finite &= is_finite(space.a(i, j));
    });
  });
  return finite;
}

}  // namespace ndops::detail::solving
