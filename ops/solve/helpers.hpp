// What the solve family's declarations ask of a backend.
#pragma once

#include "ops/engine/backend.hpp"
#include "shape/loop.hpp"

namespace ndops::detail {
namespace solving {

/// What became of a matrix. Each has one in a dense uint32 array of the batch's shape, and the highest prevails.
// NOLINTNEXTLINE(performance-enum-size)
enum Status : std::uint32_t { kGood, kUnconverged, kIndefinite, kSingular, kNotFinite };

enum class Part : std::uint8_t { whole, lower, upper };

enum class Method : std::uint8_t { solve, triangular_solve, inverse, cholesky, determinant, qr, svd, eigh };

inline bool is_iterative(Method method) { return method == Method::svd || method == Method::eigh; }

/// One op on a batch. Every operand holds matrices, with any strides and the batch's leading axes: a vector is a
/// column, and a number is 1 x 1. Those that the method lacks have no data.
struct Job {
  Method method;
  Operand a;
  /// The results in order. A system has one, and then its right-hand sides.
  Operand others[3];
  /// What is read of `a`.
  Part part = Part::whole;

  std::int64_t rows() const { return a.shape()[-2]; }
  std::int64_t columns() const { return a.shape()[-1]; }
  bool is_system() const { return method == Method::solve || method == Method::triangular_solve; }
  const Operand& b() const { return others[1]; }
};

/// Column-major matrices with dense columns, as LAPACK takes them. None is empty.
struct Stack {
  DType dtype;
  void* data;
  std::int64_t count, stride;
  int rows, columns;

  template <class T>
  T* at(std::int64_t matrix) const {
    return static_cast<T*>(data) + matrix * stride;
  }
};

/// Calls `f(T{})` with float or double.
template <class F>
void switch_real(DType dtype, const F& f) {
  dtype == DType::float32 ? f(float{}) : f(double{});
}

inline Shape batch_of(const Shape& matrices) { return matrices.without(-1).without(-1); }
inline Shape with_matrix(Shape batch, std::int64_t rows, std::int64_t columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

}  // namespace solving

namespace helpers {

/// Runs a job with a thread for each matrix, and writes their statuses. It must be one that `is_small`.
void solve_small(Cpu launch, const solving::Job& job, const Operand& statuses);
void solve_small(Cuda launch, const solving::Job& job, const Operand& statuses);
/// The same for Cholesky's method, with a thread for each of up to 32 rows.
void cholesky_by_rows(Cuda launch, const solving::Job& job, const Operand& statuses);

/// Zeroes all but a part of each matrix.
void keep_part(Cpu launch, const Operand& matrices, solving::Part part);
void keep_part(Cuda launch, const Operand& matrices, solving::Part part);

/// The same, and it zeroes what is not finite, so that no solver meets it. Such a matrix's status is raised to
/// `if_not_finite`, and that of one with a zero on its diagonal to `if_zero`.
void screen(Cpu launch, const Operand& matrices, solving::Part part, const Operand& statuses,
            solving::Status if_not_finite, solving::Status if_zero);
void screen(Cuda launch, const Operand& matrices, solving::Part part, const Operand& statuses,
            solving::Status if_not_finite, solving::Status if_zero);

/// Raises to `failure` the status of each matrix whose `info` from LAPACK is not 0.
void note_failures(Cpu launch, const Operand& statuses, const int* info, solving::Status failure);
void note_failures(Cuda launch, const Operand& statuses, const int* info, solving::Status failure);

/// Gives a job's determinants from its LU factors.
void multiply_pivots(Cpu launch, const solving::Job& job, const solving::Stack& lu, const int* pivots);
void multiply_pivots(Cuda launch, const solving::Job& job, const solving::Stack& lu, const int* pivots);

/// Divides each row of `x` by its singular value in the columns `s`, or zeroes it if that is at most `cutoff` times the
/// first.
void divide_rows(Cpu launch, const Operand& x, const Operand& s, double cutoff);
void divide_rows(Cuda launch, const Operand& x, const Operand& s, double cutoff);

/// Fills the results of bad matrices with NaN, and reports the first if `check`. Both arrays of statuses broadcast to
/// the batch.
void conclude(Cpu launch, std::span<const Operand> results, const Operand& of_a, const Operand& of_b, bool check);
void conclude(Cuda launch, std::span<const Operand> results, const Operand& of_a, const Operand& of_b, bool check);

/// The address of each matrix, in scratch memory, as batched routines take them.
void* addresses_of(Cuda launch, const solving::Stack& matrices);

// The routines of these names in LAPACK and BLAS, on each matrix of a stack. `info` has an element for each.

void getrf(Cpu launch, const solving::Stack& a, int* pivots, int* info);
void getrf(Cuda launch, const solving::Stack& a, int* pivots, int* info);
void getrs(Cpu launch, const solving::Stack& lu, const int* pivots, const solving::Stack& b);
void getrs(Cuda launch, const solving::Stack& lu, const int* pivots, const solving::Stack& b);
void trsm(Cpu launch, const solving::Stack& a, solving::Part part, const solving::Stack& b);
void trsm(Cuda launch, const solving::Stack& a, solving::Part part, const solving::Stack& b);
void geqrf(Cpu launch, const solving::Stack& a, const solving::Stack& tau);
void geqrf(Cuda launch, const solving::Stack& a, const solving::Stack& tau);
void orgqr(Cpu launch, const solving::Stack& q, const solving::Stack& tau);
void orgqr(Cuda launch, const solving::Stack& q, const solving::Stack& tau);
/// These two read the lower triangle.
void potrf(Cpu launch, const solving::Stack& a, int* info);
void potrf(Cuda launch, const solving::Stack& a, int* info);
void syevd(Cpu launch, const solving::Stack& a, const solving::Stack& values, int* info);
void syevd(Cuda launch, const solving::Stack& a, const solving::Stack& values, int* info);
/// The reduced form, of matrices that are not wide. The CPU's is gesdd. The GPU tries gesvdj first.
void gesvd(Cpu launch, const solving::Stack& a, const solving::Stack& u, const solving::Stack& s,
           const solving::Stack& vh, int* info);
void gesvd(Cuda launch, const solving::Stack& a, const solving::Stack& u, const solving::Stack& s,
           const solving::Stack& vh, int* info);
/// `b` has as many rows as the longer side of `a`. cuSOLVER has no such routine.
void gelsd(Cpu launch, const solving::Stack& a, const solving::Stack& b, double cutoff, int* info);

/// Runs a job, by whichever of those suit it.
template <class Backend>
void run_solver(Backend launch, const solving::Job& job, bool check);
/// The operands are matrices with the same leading axes.
template <class Backend>
void least_squares(Backend launch, const Operand& x, const Operand& a, const Operand& b, bool check);

}  // namespace helpers
}  // namespace ndops::detail
