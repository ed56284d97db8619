// The GPU's solvers, through cuSOLVER's dense routines and cuBLAS's. A batch of modest matrices goes by their batched
// routines where they have one, and else one matrix at a time.
#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "ops/engine/copy.hpp"
#include "ops/solve/cuda/libraries.hpp"
#include "ops/solve/tuning.hpp"

namespace ndops::detail {
namespace {

using namespace solving;

bool is_batched(const Stack& a) {
  return a.count >= kMinVendorBatch && a.count <= INT32_MAX && a.rows <= kMaxVendorBatchedSide;
}

template <class T>
T** addresses(Cuda launch, const Stack& matrices) {
  return static_cast<T**>(helpers::addresses_of(launch, matrices));
}

/// Jacobi's method is several times faster than gesvd, but its squares overflow, and a deficient rank can stall it or
/// leave U not orthogonal. Returns false, with `a` as it was, unless the singular values show neither risk.
template <class T>
bool svd_by_jacobi(Cuda launch, const Borrowed<T>& solver, int m, int n, T* a, T* u, T* s, T* vh, int* info) {
  constexpr int kReduced = 1, kMaxSweeps = 24;
  const ScratchScope scope(*launch);
  const auto& api = loaded<Cusolver>();
  gesvdjInfo_t created = nullptr;
  check(api.cusolverDnCreateGesvdjInfo(&created));
  const std::shared_ptr<std::remove_pointer_t<gesvdjInfo_t>> settings(created, api.cusolverDnDestroyGesvdjInfo);
  check(api.cusolverDnXgesvdjSetMaxSweeps(created, kMaxSweeps));

  const Operand copy = launch->scratch(dtype_of<T>, {n, m}), v = launch->scratch(dtype_of<T>, {n, n});
  helpers::copy(launch, copy, {{copy.dtype, copy.layout}, a});
  int length = 0;
  solver.call(&Cusolver::gesvdj_bufferSize, CUSOLVER_EIG_MODE_VECTOR, kReduced, m, n, copy.as<T>(), m, s, u, m,
              v.as<T>(), n, &length, created);
  solver.call(&Cusolver::gesvdj, CUSOLVER_EIG_MODE_VECTOR, kReduced, m, n, copy.as<T>(), m, s, u, m, v.as<T>(), n,
              solver.workspace(length).data, length, info, created);
  helpers::copy(launch, {{v.dtype, v.layout}, vh}, v.view({v.shape(), {1, n}}));

  int failure = 0;
  std::vector<T> values(n);
  launch->read_back(&failure, info, sizeof failure);
  launch->read_back(values.data(), s, n * sizeof(T));
  const T limit = std::pow(std::numeric_limits<T>::max(), T{1} / 6), least = 64 * std::numeric_limits<T>::epsilon();
  return failure == 0 && values[0] < limit && values[0] > 1 / limit && values.back() > least * values[0];
}

}  // namespace

void helpers::getrf(Cuda launch, const Stack& a, int* pivots, int* info) {
  if (is_batched(a)) {
    return with_cublas(launch, a.dtype, [&]<class T>(T, const auto& call) {
      call(&CublasSolvers::getrfBatched, a.rows, addresses<T>(launch, a), a.rows, pivots, info,
           static_cast<int>(a.count));
    });
  }
  with_cusolver(launch, a.dtype, [&]<class T>(const Borrowed<T>& solver) {
    const int n = a.rows;
    const auto work = solver.workspace(&Cusolver::getrf_bufferSize, n, n, a.at<T>(0), n);
    for (std::int64_t i = 0; i < a.count; ++i) {
      solver.call(&Cusolver::getrf, n, n, a.at<T>(i), n, work.data, pivots + i * n, info + i);
    }
  });
}

void helpers::getrs(Cuda launch, const Stack& lu, const int* pivots, const Stack& b) {
  if (is_batched(lu) && b.columns <= kMaxVendorBatchedSide) {
    return with_cublas(launch, lu.dtype, [&]<class T>(T, const auto& call) {
      int info = 0;
      call(&CublasSolvers::getrsBatched, CUBLAS_OP_N, lu.rows, b.columns, addresses<T>(launch, lu), lu.rows, pivots,
           addresses<T>(launch, b), b.rows, &info, static_cast<int>(lu.count));
    });
  }
  with_cusolver(launch, lu.dtype, [&]<class T>(const Borrowed<T>& solver) {
    const int n = lu.rows;
    int* info = launch->scratch<int>(1);
    for (std::int64_t i = 0; i < lu.count; ++i) {
      solver.call(&Cusolver::getrs, CUBLAS_OP_N, n, b.columns, lu.at<T>(i), n, pivots + i * n, b.at<T>(i), n, info);
    }
  });
}

void helpers::trsm(Cuda launch, const Stack& a, Part part, const Stack& b) {
  const cublasFillMode_t triangle = part == Part::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
  with_cublas(launch, a.dtype, [&]<class T>(T, const auto& call) {
    const T one = 1;
    if (is_batched(a) && b.columns <= kMaxVendorBatchedSide) {
      return call(&CublasSolvers::trsmBatched, CUBLAS_SIDE_LEFT, triangle, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, b.rows,
                  b.columns, &one, addresses<T>(launch, a), a.rows, addresses<T>(launch, b), b.rows,
                  static_cast<int>(a.count));
    }
    for (std::int64_t i = 0; i < a.count; ++i) {
      call(&CublasSolvers::trsm_v2, CUBLAS_SIDE_LEFT, triangle, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, b.rows, b.columns,
           &one, a.at<T>(i), a.rows, b.at<T>(i), b.rows);
    }
  });
}

void helpers::potrf(Cuda launch, const Stack& a, int* info) {
  with_cusolver(launch, a.dtype, [&]<class T>(const Borrowed<T>& solver) {
    const int n = a.rows;
    if (is_batched(a)) {
      return solver.call(&Cusolver::potrfBatched, CUBLAS_FILL_MODE_LOWER, n, addresses<T>(launch, a), n, info,
                         static_cast<int>(a.count));
    }
    const auto work = solver.workspace(&Cusolver::potrf_bufferSize, CUBLAS_FILL_MODE_LOWER, n, a.at<T>(0), n);
    for (std::int64_t i = 0; i < a.count; ++i) {
      solver.call(&Cusolver::potrf, CUBLAS_FILL_MODE_LOWER, n, a.at<T>(i), n, work.data, work.length, info + i);
    }
  });
}

void helpers::geqrf(Cuda launch, const Stack& a, const Stack& tau) {
  with_cusolver(launch, a.dtype, [&]<class T>(const Borrowed<T>& solver) {
    const int m = a.rows, n = a.columns;
    int* info = launch->scratch<int>(1);
    const auto work = solver.workspace(&Cusolver::geqrf_bufferSize, m, n, a.at<T>(0), m);
    for (std::int64_t i = 0; i < a.count; ++i) {
      solver.call(&Cusolver::geqrf, m, n, a.at<T>(i), m, tau.at<T>(i), work.data, work.length, info);
    }
  });
}

void helpers::orgqr(Cuda launch, const Stack& q, const Stack& tau) {
  with_cusolver(launch, q.dtype, [&]<class T>(const Borrowed<T>& solver) {
    const int m = q.rows, n = q.columns;
    int* info = launch->scratch<int>(1);
    const auto work = solver.workspace(&Cusolver::orgqr_bufferSize, m, n, n, q.at<T>(0), m, tau.at<T>(0));
    for (std::int64_t i = 0; i < q.count; ++i) {
      solver.call(&Cusolver::orgqr, m, n, n, q.at<T>(i), m, tau.at<T>(i), work.data, work.length, info);
    }
  });
}

void helpers::syevd(Cuda launch, const Stack& a, const Stack& values, int* info) {
  with_cusolver(launch, a.dtype, [&]<class T>(const Borrowed<T>& solver) {
    const int n = a.rows;
    const auto work = solver.workspace(&Cusolver::syevd_bufferSize, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n,
                                       a.at<T>(0), n, values.at<T>(0));
    for (std::int64_t i = 0; i < a.count; ++i) {
      solver.call(&Cusolver::syevd, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n, a.at<T>(i), n, values.at<T>(i),
                  work.data, work.length, info + i);
    }
  });
}

void helpers::gesvd(Cuda launch, const Stack& a, const Stack& u, const Stack& s, const Stack& vh, int* info) {
  with_cusolver(launch, a.dtype, [&]<class T>(const Borrowed<T>& solver) {
    constexpr signed char kReduced = 'S';
    const int m = a.rows, n = a.columns;
    for (std::int64_t i = 0; i < a.count; ++i) {
      if (svd_by_jacobi(launch, solver, m, n, a.at<T>(i), u.at<T>(i), s.at<T>(i), vh.at<T>(i), info + i)) continue;
      const ScratchScope scope(*launch);
      const auto work = solver.workspace(&Cusolver::gesvd_bufferSize, m, n);
      solver.call(&Cusolver::gesvd, kReduced, kReduced, m, n, a.at<T>(i), m, s.at<T>(i), u.at<T>(i), m, vh.at<T>(i), n,
                  work.data, work.length, launch->scratch<T>(n), info + i);
    }
  });
}

}  // namespace ndops::detail
