// The GPU's solvers, through cuSOLVER's dense routines and cuBLAS's. A batch of modest matrices goes by their batched
// routines where they have one, and else one matrix at a time.
#include <cublas_v2.h>
#include <cusolverDn.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/engine/copy.hpp"
#include "ops/linalg/helpers.hpp"
#include "ops/solve/helpers.hpp"
#include "ops/solve/tuning.hpp"
#include "ops/vendor/handle_pool.hpp"
#include "ops/vendor/library.hpp"
#include "shape/fail.hpp"
#include "src/runtime/cuda/capture.hpp"
#include "src/runtime/cuda/device.hpp"

namespace ndops::detail {
namespace {

using namespace solving;

struct Cusolver {
  VendorLibrary library{
      {"cuSOLVER", "NDOPS_CUSOLVER", "the CUDA Toolkit's libcusolver", toolkit_files("cusolver", CUSOLVER_VER_MAJOR)}};
  NDOPS_SYMBOL(cusolverDnCreate);
  NDOPS_SYMBOL(cusolverDnSetDeterministicMode);
  NDOPS_SYMBOL(cusolverDnSetStream);
  NDOPS_SYMBOL(cusolverDnSgetrf_bufferSize);
  NDOPS_SYMBOL(cusolverDnDgetrf_bufferSize);
  NDOPS_SYMBOL(cusolverDnSgetrf);
  NDOPS_SYMBOL(cusolverDnDgetrf);
  NDOPS_SYMBOL(cusolverDnSgetrs);
  NDOPS_SYMBOL(cusolverDnDgetrs);
  NDOPS_SYMBOL(cusolverDnSpotrf_bufferSize);
  NDOPS_SYMBOL(cusolverDnDpotrf_bufferSize);
  NDOPS_SYMBOL(cusolverDnSpotrf);
  NDOPS_SYMBOL(cusolverDnDpotrf);
  NDOPS_SYMBOL(cusolverDnSgeqrf_bufferSize);
  NDOPS_SYMBOL(cusolverDnDgeqrf_bufferSize);
  NDOPS_SYMBOL(cusolverDnSgeqrf);
  NDOPS_SYMBOL(cusolverDnDgeqrf);
  NDOPS_SYMBOL(cusolverDnSorgqr_bufferSize);
  NDOPS_SYMBOL(cusolverDnDorgqr_bufferSize);
  NDOPS_SYMBOL(cusolverDnSorgqr);
  NDOPS_SYMBOL(cusolverDnDorgqr);
  NDOPS_SYMBOL(cusolverDnSsyevd_bufferSize);
  NDOPS_SYMBOL(cusolverDnDsyevd_bufferSize);
  NDOPS_SYMBOL(cusolverDnSsyevd);
  NDOPS_SYMBOL(cusolverDnDsyevd);
  NDOPS_SYMBOL(cusolverDnSpotrfBatched);
  NDOPS_SYMBOL(cusolverDnDpotrfBatched);
  NDOPS_SYMBOL(cusolverDnCreateGesvdjInfo);
  NDOPS_SYMBOL(cusolverDnDestroyGesvdjInfo);
  NDOPS_SYMBOL(cusolverDnXgesvdjSetMaxSweeps);
  NDOPS_SYMBOL(cusolverDnSgesvd_bufferSize);
  NDOPS_SYMBOL(cusolverDnDgesvd_bufferSize);
  NDOPS_SYMBOL(cusolverDnSgesvd);
  NDOPS_SYMBOL(cusolverDnDgesvd);
  NDOPS_SYMBOL(cusolverDnSgesvdj_bufferSize);
  NDOPS_SYMBOL(cusolverDnDgesvdj_bufferSize);
  NDOPS_SYMBOL(cusolverDnSgesvdj);
  NDOPS_SYMBOL(cusolverDnDgesvdj);
  mutable HandlePool<cusolverDnHandle_t> handles;
};

struct Cublas {
  VendorLibrary library{
      {"cuBLAS", "NDOPS_CUBLAS", "the CUDA Toolkit's libcublas", toolkit_files("cublas", CUBLAS_VER_MAJOR)}};
  NDOPS_SYMBOL(cublasCreate_v2);
  NDOPS_SYMBOL(cublasSetStream_v2);
  NDOPS_SYMBOL(cublasSetWorkspace_v2);
  NDOPS_SYMBOL(cublasGetStatusString);
  NDOPS_SYMBOL(cublasStrsm_v2);
  NDOPS_SYMBOL(cublasDtrsm_v2);
  NDOPS_SYMBOL(cublasStrsmBatched);
  NDOPS_SYMBOL(cublasDtrsmBatched);
  NDOPS_SYMBOL(cublasSgetrfBatched);
  NDOPS_SYMBOL(cublasDgetrfBatched);
  NDOPS_SYMBOL(cublasSgetrsBatched);
  NDOPS_SYMBOL(cublasDgetrsBatched);
  mutable HandlePool<cublasHandle_t> handles;
};

void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS) fail<DeviceError>("cuSOLVER failed with status {}", static_cast<int>(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    fail<DeviceError>("cuBLAS failed: {}", loaded<Cublas>().cublasGetStatusString(status));
}

/// Of a routine's two forms, the one for T.
template <class T, class Single, class Double>
auto form_for(Single for_float, Double for_double) {
  if constexpr (std::same_as<T, float>) return for_float;
  else return for_double;
}

/// A cuSOLVER handle that is bound to a launch's stream, and calls on it in T's precision.
template <class T>
class Borrowed {
 public:
  explicit Borrowed(Cuda launch) : launch_(launch) { check(api_.cusolverDnSetStream(*handle_, launch->stream())); }

  template <class Single, class Double, class... Arguments>
  void call(Single Cusolver::* for_float, Double Cusolver::* for_double, Arguments... arguments) const {
    check((api_.*form_for<T>(for_float, for_double))(*handle_, arguments...));
  }

  struct Work {
    T* data;
    int length;
  };
  /// The workspace that a routine's bufferSize function asks for.
  template <class Single, class Double, class... Arguments>
  Work workspace(Single for_float, Double for_double, Arguments... arguments) const {
    int length = 0;
    call(for_float, for_double, arguments..., &length);
    return workspace(length);
  }
  Work workspace(int length) const {
    if (length < 0) fail<DeviceError>("cuSOLVER's workspace for a matrix this large does not fit its ints");
    return {static_cast<T*>(launch_->workspace(length * sizeof(T))), length};
  }

 private:
  cusolverDnHandle_t create_handle() const {
    cusolverDnHandle_t handle = nullptr;
    check(api_.cusolverDnCreate(&handle));
    check(api_.cusolverDnSetDeterministicMode(handle, CUSOLVER_DETERMINISTIC_RESULTS));
    return handle;
  }

  Cuda launch_;
  OutsideCapture outside_;  // cuSOLVER allocates when it first needs to
  const Cusolver& api_ = loaded<Cusolver>();
  HandlePool<cusolverDnHandle_t>::Loan handle_ = api_.handles.borrow(current_device(), [&] { return create_handle(); });
};

template <class F>
void with_cusolver(Cuda launch, DType dtype, const F& f) {
  const ScratchScope scope(*launch);
  switch_real(dtype, [&]<class T>(T) { f(Borrowed<T>(launch)); });
}

/// Calls `f(T{}, call)`, where `call` takes a routine's two forms in cuBLAS and its arguments after the handle.
template <class F>
void with_cublas(Cuda launch, DType dtype, const F& f) {
  const ScratchScope scope(*launch);
  void* workspace = launch->workspace(kGemmWorkspaceBytes);
  const OutsideCapture outside;
  const auto& api = loaded<Cublas>();
  const auto handle = api.handles.borrow(current_device(), [&] {
    cublasHandle_t created = nullptr;
    check(api.cublasCreate_v2(&created));
    return created;
  });
  check(api.cublasSetStream_v2(*handle, launch->stream()));
  check(api.cublasSetWorkspace_v2(*handle, workspace, kGemmWorkspaceBytes));
  switch_real(dtype, [&]<class T>(T) {
    f(T{}, [&](auto for_float, auto for_double, auto... arguments) {
      check((api.*form_for<T>(for_float, for_double))(*handle, arguments...));
    });
  });
}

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
  solver.call(&Cusolver::cusolverDnSgesvdj_bufferSize, &Cusolver::cusolverDnDgesvdj_bufferSize,
              CUSOLVER_EIG_MODE_VECTOR, kReduced, m, n, copy.as<T>(), m, s, u, m, v.as<T>(), n, &length, created);
  solver.call(&Cusolver::cusolverDnSgesvdj, &Cusolver::cusolverDnDgesvdj, CUSOLVER_EIG_MODE_VECTOR, kReduced, m, n,
              copy.as<T>(), m, s, u, m, v.as<T>(), n, solver.workspace(length).data, length, info, created);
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
      call(&Cublas::cublasSgetrfBatched, &Cublas::cublasDgetrfBatched, a.rows, addresses<T>(launch, a), a.rows, pivots,
           info, static_cast<int>(a.count));
    });
  }
  with_cusolver(launch, a.dtype, [&]<class T>(const Borrowed<T>& solver) {
    const int n = a.rows;
    const auto work = solver.workspace(&Cusolver::cusolverDnSgetrf_bufferSize, &Cusolver::cusolverDnDgetrf_bufferSize,
                                       n, n, a.at<T>(0), n);
    for (std::int64_t i = 0; i < a.count; ++i) {
      solver.call(&Cusolver::cusolverDnSgetrf, &Cusolver::cusolverDnDgetrf, n, n, a.at<T>(i), n, work.data,
                  pivots + i * n, info + i);
    }
  });
}

void helpers::getrs(Cuda launch, const Stack& lu, const int* pivots, const Stack& b) {
  if (is_batched(lu) && b.columns <= kMaxVendorBatchedSide) {
    return with_cublas(launch, lu.dtype, [&]<class T>(T, const auto& call) {
      int info = 0;
      call(&Cublas::cublasSgetrsBatched, &Cublas::cublasDgetrsBatched, CUBLAS_OP_N, lu.rows, b.columns,
           addresses<T>(launch, lu), lu.rows, pivots, addresses<T>(launch, b), b.rows, &info,
           static_cast<int>(lu.count));
    });
  }
  with_cusolver(launch, lu.dtype, [&]<class T>(const Borrowed<T>& solver) {
    const int n = lu.rows;
    int* info = launch->scratch<int>(1);
    for (std::int64_t i = 0; i < lu.count; ++i) {
      solver.call(&Cusolver::cusolverDnSgetrs, &Cusolver::cusolverDnDgetrs, CUBLAS_OP_N, n, b.columns, lu.at<T>(i), n,
                  pivots + i * n, b.at<T>(i), n, info);
    }
  });
}

void helpers::trsm(Cuda launch, const Stack& a, Part part, const Stack& b) {
  const cublasFillMode_t triangle = part == Part::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
  with_cublas(launch, a.dtype, [&]<class T>(T, const auto& call) {
    const T one = 1;
    if (is_batched(a) && b.columns <= kMaxVendorBatchedSide) {
      return call(&Cublas::cublasStrsmBatched, &Cublas::cublasDtrsmBatched, CUBLAS_SIDE_LEFT, triangle, CUBLAS_OP_N,
                  CUBLAS_DIAG_NON_UNIT, b.rows, b.columns, &one, addresses<T>(launch, a), a.rows,
                  addresses<T>(launch, b), b.rows, static_cast<int>(a.count));
    }
    for (std::int64_t i = 0; i < a.count; ++i) {
      call(&Cublas::cublasStrsm_v2, &Cublas::cublasDtrsm_v2, CUBLAS_SIDE_LEFT, triangle, CUBLAS_OP_N,
           CUBLAS_DIAG_NON_UNIT, b.rows, b.columns, &one, a.at<T>(i), a.rows, b.at<T>(i), b.rows);
    }
  });
}

void helpers::potrf(Cuda launch, const Stack& a, int* info) {
  with_cusolver(launch, a.dtype, [&]<class T>(const Borrowed<T>& solver) {
    const int n = a.rows;
    if (is_batched(a)) {
      return solver.call(&Cusolver::cusolverDnSpotrfBatched, &Cusolver::cusolverDnDpotrfBatched, CUBLAS_FILL_MODE_LOWER,
                         n, addresses<T>(launch, a), n, info, static_cast<int>(a.count));
    }
    const auto work = solver.workspace(&Cusolver::cusolverDnSpotrf_bufferSize, &Cusolver::cusolverDnDpotrf_bufferSize,
                                       CUBLAS_FILL_MODE_LOWER, n, a.at<T>(0), n);
    for (std::int64_t i = 0; i < a.count; ++i) {
      solver.call(&Cusolver::cusolverDnSpotrf, &Cusolver::cusolverDnDpotrf, CUBLAS_FILL_MODE_LOWER, n, a.at<T>(i), n,
                  work.data, work.length, info + i);
    }
  });
}

void helpers::geqrf(Cuda launch, const Stack& a, const Stack& tau) {
  with_cusolver(launch, a.dtype, [&]<class T>(const Borrowed<T>& solver) {
    const int m = a.rows, n = a.columns;
    int* info = launch->scratch<int>(1);
    const auto work = solver.workspace(&Cusolver::cusolverDnSgeqrf_bufferSize, &Cusolver::cusolverDnDgeqrf_bufferSize,
                                       m, n, a.at<T>(0), m);
    for (std::int64_t i = 0; i < a.count; ++i) {
      solver.call(&Cusolver::cusolverDnSgeqrf, &Cusolver::cusolverDnDgeqrf, m, n, a.at<T>(i), m, tau.at<T>(i),
                  work.data, work.length, info);
    }
  });
}

void helpers::orgqr(Cuda launch, const Stack& q, const Stack& tau) {
  with_cusolver(launch, q.dtype, [&]<class T>(const Borrowed<T>& solver) {
    const int m = q.rows, n = q.columns;
    int* info = launch->scratch<int>(1);
    const auto work = solver.workspace(&Cusolver::cusolverDnSorgqr_bufferSize, &Cusolver::cusolverDnDorgqr_bufferSize,
                                       m, n, n, q.at<T>(0), m, tau.at<T>(0));
    for (std::int64_t i = 0; i < q.count; ++i) {
      solver.call(&Cusolver::cusolverDnSorgqr, &Cusolver::cusolverDnDorgqr, m, n, n, q.at<T>(i), m, tau.at<T>(i),
                  work.data, work.length, info);
    }
  });
}

void helpers::syevd(Cuda launch, const Stack& a, const Stack& values, int* info) {
  with_cusolver(launch, a.dtype, [&]<class T>(const Borrowed<T>& solver) {
    const int n = a.rows;
    const auto work =
        solver.workspace(&Cusolver::cusolverDnSsyevd_bufferSize, &Cusolver::cusolverDnDsyevd_bufferSize,
                         CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n, a.at<T>(0), n, values.at<T>(0));
    for (std::int64_t i = 0; i < a.count; ++i) {
      solver.call(&Cusolver::cusolverDnSsyevd, &Cusolver::cusolverDnDsyevd, CUSOLVER_EIG_MODE_VECTOR,
                  CUBLAS_FILL_MODE_LOWER, n, a.at<T>(i), n, values.at<T>(i), work.data, work.length, info + i);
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
      const auto work =
          solver.workspace(&Cusolver::cusolverDnSgesvd_bufferSize, &Cusolver::cusolverDnDgesvd_bufferSize, m, n);
      solver.call(&Cusolver::cusolverDnSgesvd, &Cusolver::cusolverDnDgesvd, kReduced, kReduced, m, n, a.at<T>(i), m,
                  s.at<T>(i), u.at<T>(i), m, vh.at<T>(i), n, work.data, work.length, launch->scratch<T>(n), info + i);
    }
  });
}

}  // namespace ndops::detail
