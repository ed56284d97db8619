// The GPU's solvers, through cuSOLVER's dense routines and cuBLAS's trsm, one matrix at a time.
#include <cublas_v2.h>
#include <cusolverDn.h>

#include <algorithm>

#include "ops/linalg/helpers.hpp"
#include "ops/solve/helpers.hpp"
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
  NDOPS_SYMBOL(cusolverDnSgesvd_bufferSize);
  NDOPS_SYMBOL(cusolverDnDgesvd_bufferSize);
  NDOPS_SYMBOL(cusolverDnSgesvd);
  NDOPS_SYMBOL(cusolverDnDgesvd);
  mutable HandlePool<cusolverDnHandle_t> handles;
};

struct CublasTrsm {
  VendorLibrary library{
      {"cuBLAS", "NDOPS_CUBLAS", "the CUDA Toolkit's libcublas", toolkit_files("cublas", CUBLAS_VER_MAJOR)}};
  NDOPS_SYMBOL(cublasCreate_v2);
  NDOPS_SYMBOL(cublasSetStream_v2);
  NDOPS_SYMBOL(cublasSetWorkspace_v2);
  NDOPS_SYMBOL(cublasGetStatusString);
  NDOPS_SYMBOL(cublasStrsm_v2);
  NDOPS_SYMBOL(cublasDtrsm_v2);
  mutable HandlePool<cublasHandle_t> handles;
};

void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS) fail<DeviceError>("cuSOLVER failed with status {}", static_cast<int>(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    fail<DeviceError>("cuBLAS failed: {}", loaded<CublasTrsm>().cublasGetStatusString(status));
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

}  // namespace

void helpers::getrf(Cuda launch, const Stack& a, int* pivots, int* info) {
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
  const ScratchScope scope(*launch);
  void* workspace = launch->workspace(kGemmWorkspaceBytes);
  const OutsideCapture outside;
  const auto& cublas = loaded<CublasTrsm>();
  const auto handle = cublas.handles.borrow(current_device(), [&] {
    cublasHandle_t created = nullptr;
    check(cublas.cublasCreate_v2(&created));
    return created;
  });
  check(cublas.cublasSetStream_v2(*handle, launch->stream()));
  check(cublas.cublasSetWorkspace_v2(*handle, workspace, kGemmWorkspaceBytes));
  const cublasFillMode_t triangle = part == Part::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
  switch_real(a.dtype, [&]<class T>(T) {
    const auto routine = form_for<T>(cublas.cublasStrsm_v2, cublas.cublasDtrsm_v2);
    const T one = 1;
    for (std::int64_t i = 0; i < a.count; ++i) {
      check(routine(*handle, CUBLAS_SIDE_LEFT, triangle, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, b.rows, b.columns, &one,
                    a.at<T>(i), a.rows, b.at<T>(i), b.rows));
    }
  });
}

void helpers::potrf(Cuda launch, const Stack& a, int* info) {
  with_cusolver(launch, a.dtype, [&]<class T>(const Borrowed<T>& solver) {
    const int n = a.rows;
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
    T* superdiagonal = launch->scratch<T>(n);
    const auto work =
        solver.workspace(&Cusolver::cusolverDnSgesvd_bufferSize, &Cusolver::cusolverDnDgesvd_bufferSize, m, n);
    for (std::int64_t i = 0; i < a.count; ++i) {
      solver.call(&Cusolver::cusolverDnSgesvd, &Cusolver::cusolverDnDgesvd, kReduced, kReduced, m, n, a.at<T>(i), m,
                  s.at<T>(i), u.at<T>(i), m, vh.at<T>(i), n, work.data, work.length, superdiagonal, info + i);
    }
  });
}

}  // namespace ndops::detail
