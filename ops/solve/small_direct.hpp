// Gaussian elimination with partial pivoting, Cholesky's method and Householder QR, by one thread on one small matrix.
// Each method starts with its matrix in `space.a`, and returns its status. What it writes for a bad one is replaced.
#pragma once

#include "ops/solve/small_matrix.hpp"

namespace ndops::detail::solving {

/// A product of pivots, with its exponent apart so that only the result overflows or underflows.
class PivotProduct {
 public:
  NDOPS_HOST_DEVICE void multiply(double pivot) {
    int own = 0, carried = 0;
    is_zero_ |= pivot == 0;
    fraction_ = std::frexp(fraction_ * std::frexp(pivot, &own), &carried);
    exponent_ += own + carried;
  }
  NDOPS_HOST_DEVICE void negate() { fraction_ = -fraction_; }

  /// Writes the product; or if there is a place for its logarithm, its sign and that.
  template <class T>
  NDOPS_HOST_DEVICE void write(T* first, T* logarithm) const {
    if (logarithm == nullptr) {
      *first = is_zero_ ? 0 : static_cast<T>(std::ldexp(fraction_, exponent_));
      return;
    }
    constexpr double kLn2 = 0.693147180559945309417;
    *first = is_zero_ ? 0 : fraction_ < 0 ? -1 : 1;
    // With no exponent, a product that is near 1 keeps its digits.
    const bool is_near_one = exponent_ == 1;
    const double sum = std::log(std::abs(fraction_) * (is_near_one ? 2 : 1)) + (is_near_one ? 0 : exponent_ * kLn2);
    *logarithm = is_zero_ ? -std::numeric_limits<T>::infinity() : static_cast<T>(sum);
  }

 private:
  double fraction_ = 1;
  int exponent_ = 0;
  bool is_zero_ = false;
};

/// Factors `a` in place as L U, and leaves in `v` the row that each came from. Returns whether the swaps were odd.
template <class T, class Space>
NDOPS_HOST_DEVICE bool eliminate(Space& space, int n) {
  auto& a = space.a;
  bool is_odd = false;
  Space::up(0, n, [&](int i) { space.v(i) = static_cast<T>(i); });
  Space::up(0, n, [&](int k) {
    int pivot = k;
    T largest = std::abs(a(k, k));
    Space::up(k + 1, n, [&](int i) {
      pivot = std::abs(a(i, k)) > largest ? i : pivot;
      largest = std::max(largest, std::abs(a(i, k)));
    });
    is_odd ^= pivot != k;
    // Registers take no variable subscript, so each row is asked whether it is the pivot's.
    Space::up(k + 1, n, [&](int i) {
      if (i != pivot) return;
      Space::up(0, n, [&](int j) { swap_values(a(k, j), a(i, j)); });
      swap_values(space.v(k), space.v(i));
    });
    Space::up(k + 1, n, [&](int i) {
      const T factor = a(i, k) /= a(k, k);
      Space::up(k + 1, n, [&](int j) { a(i, j) -= factor * a(k, j); });
    });
  });
  return is_odd;
}

/// Solves for `w` in place with the lower triangle of `a`, whose diagonal may stand for ones.
template <class T, class Space>
NDOPS_HOST_DEVICE void substitute_forward(Space& space, int n, bool has_unit_diagonal) {
  Space::up(0, n, [&](int i) {
    T x = space.w(i);
    Space::up(0, i, [&](int j) { x -= space.a(i, j) * space.w(j); });
    space.w(i) = has_unit_diagonal ? x : x / space.a(i, i);
  });
}

/// The same with the upper triangle.
template <class T, class Space>
NDOPS_HOST_DEVICE void substitute_back(Space& space, int n) {
  Space::down(n, [&](int i) {
    T x = space.w(i);
    Space::up(i + 1, n, [&](int j) { x -= space.a(i, j) * space.w(j); });
    space.w(i) = x / space.a(i, i);
  });
}

/// Solves a general system or a triangular one. With no right-hand sides given, they are the identity's columns.
struct SmallSystem {
  template <class T, class Space>
  static NDOPS_HOST_DEVICE Status run(const Problem<T>& problem, Space& space) {
    const int n = problem.rows;
    const Strided<T>&x = problem.others[0], &b = problem.others[1];
    const bool is_general = problem.part == Part::whole;
    if (is_general) eliminate<T>(space, n);
    bool singular = false, finite = true;
    Space::up(0, n, [&](int i) { singular |= space.a(i, i) == 0; });
    for (int side = 0; side < problem.sides; ++side) {
      Space::up(0, n, [&](int i) {
        const int row = is_general ? static_cast<int>(space.v(i)) : i;
        space.w(i) = b.data != nullptr ? b(row, side) : static_cast<T>(row == side);
        finite &= is_finite(space.w(i));
      });
      if (problem.part != Part::upper) substitute_forward<T>(space, n, is_general);
      if (problem.part != Part::lower) substitute_back<T>(space, n);
      Space::up(0, n, [&](int i) { x(i, side) = space.w(i); });
    }
    return !finite ? kNotFinite : singular ? kSingular : kGood;
  }
};

struct SmallDeterminant {
  template <class T, class Space>
  static NDOPS_HOST_DEVICE Status run(const Problem<T>& problem, Space& space) {
    PivotProduct product;
    if (eliminate<T>(space, problem.rows)) product.negate();
    Space::up(0, problem.rows, [&](int i) { product.multiply(space.a(i, i)); });
    product.write(problem.others[0].data, problem.others[1].data);
    return kGood;
  }
};

struct SmallCholesky {
  template <class T, class Space>
  static NDOPS_HOST_DEVICE Status run(const Problem<T>& problem, Space& space) {
    auto& a = space.a;
    const int n = problem.rows;
    bool definite = true;
    Space::up(0, n, [&](int j) {
      Space::up(j, n, [&](int i) {
        T rest = a(i, j);
        Space::up(0, j, [&](int k) { rest -= a(i, k) * a(j, k); });
        if (i == j) definite &= rest > 0;
        a(i, j) = i == j ? std::sqrt(rest) : rest / a(j, j);
      });
    });
    Space::up(0, n, [&](int i) { Space::up(0, n, [&](int j) { problem.others[0](i, j) = j <= i ? a(i, j) : 0; }); });
    return definite ? kGood : kIndefinite;
  }
};

/// A norm as `largest * ratio`, so that no square overflows or underflows.
template <class T>
struct ScaledNorm {
  T largest, ratio;
};

/// The norm of a column of `a`, from row `first` up to `last`.
template <class T, class Space>
NDOPS_HOST_DEVICE ScaledNorm<T> column_norm(Space& space, int column, int first, int last) {
  T largest = 0, squares = 0;
  Space::up(first, last, [&](int i) { largest = std::max(largest, std::abs(space.a(i, column))); });
  if (largest == 0) return {0, 0};
  Space::up(first, last, [&](int i) {
    const T x = space.a(i, column) / largest;
    squares += x * x;
  });
  return {largest, std::sqrt(squares)};
}

/// Applies reflector `k` to the vector whose elements `x(i)` gives.
template <class T, class Space, class Vector>
NDOPS_HOST_DEVICE void reflect(Space& space, int rows, int k, const Vector& x) {
  T dot = x(k);
  Space::up(k + 1, rows, [&](int i) { dot += space.a(i, k) * x(i); });
  dot *= space.v(k);
  x(k) -= dot;
  Space::up(k + 1, rows, [&](int i) { x(i) -= dot * space.a(i, k); });
}

/// Leaves R in the upper triangle of `a`, the reflectors below it, and their factors in `v`.
template <class T, class Space>
NDOPS_HOST_DEVICE void triangularise(Space& space, int rows, int columns) {
  auto& a = space.a;
  Space::up(0, std::min(rows, columns), [&](int k) {
    bool is_done = true;
    Space::up(k + 1, rows, [&](int i) { is_done &= a(i, k) == 0; });
    space.v(k) = 0;
    if (is_done) return;
    const ScaledNorm<T> norm = column_norm<T>(space, k, k, rows);
    const T head = a(k, k) / norm.largest, image = head < 0 ? norm.ratio : -norm.ratio;
    Space::up(k + 1, rows, [&](int i) { a(i, k) = a(i, k) / norm.largest / (head - image); });
    a(k, k) = image * norm.largest;
    space.v(k) = (image - head) / image;
    Space::up(k + 1, columns, [&](int j) { reflect<T>(space, rows, k, [&](int i) -> T& { return a(i, j); }); });
  });
}

/// Writes the first columns of Q from its reflectors. If `makes_r_positive`, each takes the sign of R's diagonal.
template <class T, class Space>
NDOPS_HOST_DEVICE void write_q(Space& space, int rows, int columns, const Strided<T>& q, bool makes_r_positive) {
  Space::up(0, columns, [&](int j) {
    Space::up(0, rows, [&](int i) { space.w(i) = i != j ? 0 : makes_r_positive && space.a(j, j) < 0 ? -1 : 1; });
    Space::down(j + 1, [&](int k) { reflect<T>(space, rows, k, [&](int i) -> T& { return space.w(i); }); });
    Space::up(0, rows, [&](int i) { q(i, j) = space.w(i); });
  });
}

struct SmallQr {
  template <class T, class Space>
  static NDOPS_HOST_DEVICE Status run(const Problem<T>& problem, Space& space) {
    const int shorter = std::min(problem.rows, problem.columns);
    triangularise<T>(space, problem.rows, problem.columns);
    write_q(space, problem.rows, shorter, problem.others[0], false);
    Space::up(0, shorter, [&](int i) {
      Space::up(0, problem.columns, [&](int j) { problem.others[1](i, j) = j >= i ? space.a(i, j) : 0; });
    });
    return kGood;
  }
};

}  // namespace ndops::detail::solving
