// Linear systems and decompositions of the float32 or float64 matrices in the last two axes.
//
// A matrix is bad data if the part that is read is not finite, or if its op says so. All its results are NaN, and it is
// reported as a bad index is, with its place in the batch. Inputs are never overwritten.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct LinalgOptions {
  /// Report a bad matrix. Otherwise its results are just NaN.
  bool check = true;
};

/// Solves a x = b, by LU decomposition with partial pivoting. A zero pivot is bad data.
/// `a` is [..., n, n], and `b` is [..., n, k] or one vector [n]. The leading axes broadcast. NumPy's `linalg.solve`.
NDArray solve(const NDArray& a, const NDArray& b, const LinalgOptions& options = {}, const Call& call = {});

struct TriangularSolveOptions {
  /// Read the lower triangle of `a`, or else the upper.
  bool lower = true;
  /// Report a bad matrix. Otherwise its results are just NaN.
  bool check = true;
};
/// Solves a x = b, reading only one triangle of 'a'. A zero on the diagonal is bad data.
/// The shapes are those of `solve`. SciPy's `solve_triangular`.
NDArray triangular_solve(const NDArray& a, const NDArray& b, const TriangularSolveOptions& options = {},
                         const Call& call = {});

/// The x of least norm among those that minimise the norm of a x - b. Singular values of up to eps * max(m, n) times
/// the largest count as zero.
/// `a` is [..., m, n], and `b` is [..., m, k] or one vector [m]. The leading axes broadcast. NumPy's `linalg.lstsq`.
NDArray lstsq(const NDArray& a, const NDArray& b, const LinalgOptions& options = {}, const Call& call = {});

/// The inverse of each matrix. A zero pivot is bad data.
/// `a` is [..., n, n]. To apply an inverse, `solve` is faster and more accurate. NumPy's `linalg.inv`.
NDArray inverse(const NDArray& a, const LinalgOptions& options = {}, const Call& call = {});

/// The lower triangular l for which l l' = a, from the lower triangle of 'a'. A matrix that is not positive definite is
/// bad data.
/// `a` is [..., n, n]. NumPy's `linalg.cholesky`.
NDArray cholesky(const NDArray& a, const LinalgOptions& options = {}, const Call& call = {});

/// The determinant of each matrix. A singular one gives 0.
/// [..., n, n] gives [...]. The product of the pivots does not overflow midway. NumPy's `linalg.det`.
NDArray det(const NDArray& a, const LinalgOptions& options = {}, const Call& call = {});

struct SlogdetResult {
  NDArray sign, log;
};
/// The sign of each determinant, and the logarithm of its magnitude. A singular matrix gives 0 and -inf.
/// [..., n, n] gives two of [...]. NumPy's `linalg.slogdet`.
SlogdetResult slogdet(const NDArray& a, const LinalgOptions& options = {}, const Call& call = {});

struct QrResult {
  NDArray q, r;
};
/// The reduced QR decomposition: a = q r, where q has orthonormal columns and r is upper triangular.
/// With k = min(m, n), [..., m, n] gives [..., m, k] and [..., k, n]. NumPy's `linalg.qr`.
QrResult qr(const NDArray& a, const LinalgOptions& options = {}, const Call& call = {});

struct SvdResult {
  NDArray u, s, vh;
};
/// The reduced singular value decomposition: a = u diag(s) vh, with s descending.
/// With k = min(m, n), [..., m, n] gives [..., m, k], [..., k] and [..., k, n]. NumPy's `linalg.svd`, with
/// `full_matrices=False`.
SvdResult svd(const NDArray& a, const LinalgOptions& options = {}, const Call& call = {});

struct EighResult {
  NDArray values, vectors;
};
/// The eigenvalues of each symmetric matrix, ascending, and its eigenvectors as columns. Only the lower triangle is
/// read.
/// [..., n, n] gives [..., n] and [..., n, n]. NumPy's `linalg.eigh`.
EighResult eigh(const NDArray& a, const LinalgOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
