// Loads cuSOLVER, and calls its routines and cuBLAS's in either precision on a launch's stream.
#pragma once

#include <cusolverDn.h>

#include "ops/solve/helpers.hpp"
#include "ops/vendor/cuda/cublas.hpp"
#include "ops/vendor/handle_pool.hpp"
#include "ops/vendor/library.hpp"
#include "shape/fail.hpp"
#include "src/runtime/cuda/capture.hpp"
#include "src/runtime/cuda/device.hpp"

/// As NDOPS_SYMBOL, for the pair of a routine's forms: that for float, and that for double.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a member
#define NDOPS_ROUTINE(prefix, name)                                            \
  std::pair<decltype(&::prefix##S##name), decltype(&::prefix##D##name)> name { \
    library.require<decltype(::prefix##S##name)>(#prefix "S" #name),           \
        library.require<decltype(::prefix##D##name)>(#prefix "D" #name)        \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace ndops::detail::solving {

struct Cusolver {
  VendorLibrary library{
      {"cuSOLVER", "NDOPS_CUSOLVER", "the CUDA Toolkit's libcusolver", toolkit_files("cusolver", CUSOLVER_VER_MAJOR)}};
  NDOPS_SYMBOL(cusolverDnCreate);
  NDOPS_SYMBOL(cusolverDnSetDeterministicMode);
  NDOPS_SYMBOL(cusolverDnSetStream);
  NDOPS_ROUTINE(cusolverDn, getrf_bufferSize);
  NDOPS_ROUTINE(cusolverDn, getrf);
  NDOPS_ROUTINE(cusolverDn, getrs);
  NDOPS_ROUTINE(cusolverDn, potrf_bufferSize);
  NDOPS_ROUTINE(cusolverDn, potrf);
  NDOPS_ROUTINE(cusolverDn, geqrf_bufferSize);
  NDOPS_ROUTINE(cusolverDn, geqrf);
  NDOPS_ROUTINE(cusolverDn, orgqr_bufferSize);
  NDOPS_ROUTINE(cusolverDn, orgqr);
  NDOPS_ROUTINE(cusolverDn, syevd_bufferSize);
  NDOPS_ROUTINE(cusolverDn, syevd);
  NDOPS_ROUTINE(cusolverDn, potrfBatched);
  NDOPS_SYMBOL(cusolverDnCreateGesvdjInfo);
  NDOPS_SYMBOL(cusolverDnDestroyGesvdjInfo);
  NDOPS_SYMBOL(cusolverDnXgesvdjSetMaxSweeps);
  NDOPS_ROUTINE(cusolverDn, gesvd_bufferSize);
  NDOPS_ROUTINE(cusolverDn, gesvd);
  NDOPS_ROUTINE(cusolverDn, gesvdj_bufferSize);
  NDOPS_ROUTINE(cusolverDn, gesvdj);
  mutable HandlePool<cusolverDnHandle_t> handles;
};

struct CublasSolvers {
  const VendorLibrary& library = loaded<Cublas>().library;
  NDOPS_ROUTINE(cublas, trsm_v2);
  NDOPS_ROUTINE(cublas, trsmBatched);
  NDOPS_ROUTINE(cublas, getrfBatched);
  NDOPS_ROUTINE(cublas, getrsBatched);
};

inline void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS) fail<DeviceError>("cuSOLVER failed with status {}", static_cast<int>(status));
}

/// Of a routine's two forms, the one for T.
template <class T>
auto form_for(const auto& routine) {
  return std::get<std::same_as<T, float> ? 0 : 1>(routine);
}

/// A cuSOLVER handle that is bound to a launch's stream, and calls on it in T's precision.
template <class T>
class Borrowed {
 public:
  explicit Borrowed(Cuda launch) : launch_(launch) { check(api_.cusolverDnSetStream(*handle_, launch->stream())); }

  void call(auto routine, auto... arguments) const { check(form_for<T>(api_.*routine)(*handle_, arguments...)); }

  struct Work {
    T* data;
    int length;
  };
  /// The workspace that a routine's bufferSize function asks for.
  template <class Routine>
  Work workspace(Routine Cusolver::* routine, auto... arguments) const {
    int length = 0;
    call(routine, arguments..., &length);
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

/// Calls `f(T{}, call)`, where `call` takes a routine of cuBLAS's and its arguments after the handle.
template <class F>
void with_cublas(Cuda launch, DType dtype, const F& f) {
  const ScratchScope scope(*launch);
  with_cublas_handle(launch, launch->workspace(kGemmWorkspaceBytes), [&](const Cublas& cublas, cublasHandle_t handle) {
    switch_real(dtype, [&]<class T>(T) {
      f(T{}, [&](auto routine, auto... arguments) {
        cublas.check(form_for<T>(loaded<CublasSolvers>().*routine)(handle, arguments...));
      });
    });
  });
}

}  // namespace ndops::detail::solving

#undef NDOPS_ROUTINE
