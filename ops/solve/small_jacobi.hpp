// Jacobi's cyclic method for eigenvalues, and Hestenes's one-sided form of it for singular values, by one thread on one
// small matrix. The matrix is first scaled by a power of two, so that squares stay in range.
#pragma once

#include "ops/solve/small_direct.hpp"

namespace ndops::detail::solving {

/// Convergence is quadratic, and takes about ten.
inline constexpr int kMaxSweeps = 60;

/// The plane rotation that makes the symmetric [[pp, pq], [pq, qq]] diagonal, by the smaller angle.
template <class T>
struct Rotation {
  NDOPS_HOST_DEVICE Rotation(T pp, T pq, T qq) {
    const T cotangent = (qq - pp) / (2 * pq), size = std::abs(cotangent);  // of twice the angle
    tangent = std::copysign(1 / (size + (size < 1 / kEpsilon<T> ? std::sqrt(1 + size * size) : size)), cotangent);
    cosine = 1 / std::sqrt(1 + tangent * tangent);
    sine = tangent * cosine;
  }
  NDOPS_HOST_DEVICE void operator()(T& p, T& q) const {
    const T first = cosine * p - sine * q;
    q = sine * p + cosine * q;
    p = first;
  }

  T tangent, cosine, sine;
};

/// Scales `a` so that its largest magnitude is from 1 to 2, and returns the divisor. Sets `v` to the identity.
template <class T, class Space>
NDOPS_HOST_DEVICE T start_jacobi(Space& space, int rows, int columns) {
  T largest = 0;
  Space::up(0, rows, [&](int i) {
    Space::up(0, columns, [&](int j) { largest = std::max(largest, std::abs(space.a(i, j))); });
  });
  int exponent = 0;
  std::frexp(largest, &exponent);
  const T unit = std::ldexp(T{1}, exponent - 1);
  Space::up(0, rows, [&](int i) { Space::up(0, columns, [&](int j) { space.a(i, j) /= unit; }); });
  Space::up(0, columns, [&](int i) { Space::up(0, columns, [&](int j) { space.v(i, j) = i == j ? 1 : 0; }); });
  return unit;
}

/// Calls `rotates(p, q)` on each pair, until a whole sweep has found nothing to do.
template <class Space, class Rotates>
NDOPS_HOST_DEVICE Status sweep(int n, const Rotates& rotates) {
  bool rotated = true;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
  for (int sweeps = 0; rotated && sweeps < kMaxSweeps; ++sweeps) {
    rotated = false;
    Space::up(0, n, [&](int p) { Space::up(p + 1, n, [&](int q) { rotated |= rotates(p, q); }); });
  }
  return rotated ? kUnconverged : kGood;
}

struct SmallEigh {
  template <class T, class Space>
  static NDOPS_HOST_DEVICE Status run(const Problem<T>& problem, Space& space) {
    const int n = problem.rows;
    const T unit = start_jacobi<T>(space, n, n);
    const auto a = [&](int i, int j) -> T& { return space.a(i > j ? i : j, i > j ? j : i); };
    const Status status = sweep<Space>(n, [&](int p, int q) {
      constexpr T kNegligible = kEpsilon<T> * kEpsilon<T>;
      const T off = a(q, p);
      if (off * off <= kNegligible * (std::abs(a(p, p) * a(q, q)) / 4 + kNegligible)) return false;
      const Rotation<T> rotate(a(p, p), off, a(q, q));
      a(p, p) -= rotate.tangent * off;
      a(q, q) += rotate.tangent * off;
      a(q, p) = 0;
      Space::up(0, n, [&](int i) {
        if (i != p && i != q) rotate(a(i, p), a(i, q));
        rotate(space.v(i, p), space.v(i, q));
      });
      return true;
    });
    Space::up(0, n, [&](int j) {
      int place = 0;
      Space::up(0, n, [&](int i) { place += (i < j ? a(i, i) <= a(j, j) : a(i, i) < a(j, j)) ? 1 : 0; });
      problem.others[0](place) = a(j, j) * unit;
      Space::up(0, n, [&](int i) { problem.others[1](i, place) = space.v(i, j); });
    });
    return status;
  }
};

/// For a matrix that is not wide. Rotations make its columns orthogonal, and their norms are the singular values. U
/// comes from their QR decomposition, which is orthonormal even where a column is zero.
struct SmallSvd {
  template <class T, class Space>
  static NDOPS_HOST_DEVICE Status run(const Problem<T>& problem, Space& space) {
    auto& a = space.a;
    const int rows = problem.rows, n = problem.columns;
    const T unit = start_jacobi<T>(space, rows, n), tolerance = std::sqrt(static_cast<T>(rows)) * kEpsilon<T>;
    const Status status = sweep<Space>(n, [&](int p, int q) {
      constexpr T kNegligible = kEpsilon<T> * kEpsilon<T> * kEpsilon<T> * kEpsilon<T>;
      T pp = 0, pq = 0, qq = 0;
      Space::up(0, rows, [&](int i) {
        pp += a(i, p) * a(i, p);
        pq += a(i, p) * a(i, q);
        qq += a(i, q) * a(i, q);
      });
      if (std::min(pp, qq) <= kNegligible || std::abs(pq) <= tolerance * std::sqrt(pp) * std::sqrt(qq)) return false;
      const Rotation<T> rotate(pp, pq, qq);
      Space::up(0, rows, [&](int i) { rotate(a(i, p), a(i, q)); });
      Space::up(0, n, [&](int i) { rotate(space.v(i, p), space.v(i, q)); });
      return true;
    });
    Space::up(0, n, [&](int j) {
      const ScaledNorm<T> norm = column_norm<T>(space, j, 0, rows);
      space.w(j) = norm.largest * norm.ratio;
    });
    Space::up(0, n, [&](int p) {
      Space::up(p + 1, n, [&](int q) {
        if (space.w(q) <= space.w(p)) return;
        swap_values(space.w(p), space.w(q));
        Space::up(0, rows, [&](int i) { swap_values(a(i, p), a(i, q)); });
        Space::up(0, n, [&](int i) { swap_values(space.v(i, p), space.v(i, q)); });
      });
      problem.others[1](p) = space.w(p) * unit;
      Space::up(0, n, [&](int i) { problem.others[2](p, i) = space.v(i, p); });
    });
    triangularise<T>(space, rows, n);
    write_q(space, rows, n, problem.others[0], true);
    return status;
  }
};

}  // namespace ndops::detail::solving
