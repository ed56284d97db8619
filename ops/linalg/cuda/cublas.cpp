// The GPU's matrix products, through cuBLAS.
#include <cublas_v2.h>

#include "ops/linalg/helpers.hpp"
#include "ops/vendor/cuda/types.hpp"
#include "ops/vendor/handle_pool.hpp"
#include "ops/vendor/library.hpp"
#include "shape/fail.hpp"
#include "src/runtime/cuda/capture.hpp"
#include "src/runtime/cuda/device.hpp"

namespace ndops::detail {
namespace {

struct Cublas {
  void check(cublasStatus_t status) const {
    if (status != CUBLAS_STATUS_SUCCESS) fail<DeviceError>("cuBLAS failed: {}", cublasGetStatusString(status));
  }

  cublasHandle_t create_handle() const {
    cublasHandle_t handle = nullptr;
    check(cublasCreate_v2(&handle));
    check(cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    return handle;
  }

  VendorLibrary library{
      {"cuBLAS", "NDOPS_CUBLAS", "the CUDA Toolkit's libcublas", toolkit_files("cublas", CUBLAS_VER_MAJOR)}};
  NDOPS_SYMBOL(cublasCreate_v2);
  NDOPS_SYMBOL(cublasSetMathMode);
  NDOPS_SYMBOL(cublasSetStream_v2);
  NDOPS_SYMBOL(cublasSetWorkspace_v2);
  NDOPS_SYMBOL(cublasGetStatusString);
  NDOPS_SYMBOL(cublasGemmStridedBatchedEx_64);
  mutable HandlePool<cublasHandle_t> handles;
};

}  // namespace

void helpers::gemm(Cuda launch, const Gemm& job) {
  const OutsideCapture outside;  // cuBLAS allocates when it first needs to
  const auto& cublas = loaded<Cublas>();
  const auto handle = cublas.handles.borrow(current_device(), [&] { return cublas.create_handle(); });
  cublas.check(cublas.cublasSetStream_v2(*handle, launch->stream()));
  cublas.check(cublas.cublasSetWorkspace_v2(*handle, job.workspace, kGemmWorkspaceBytes));

  // Read as real or as complex numbers, the first is 1 and the second 0.
  alignas(16) const float narrow_factors[] = {1, 0, 0, 0};
  alignas(16) const double wide_factors[] = {1, 0, 0, 0};
  const auto factor = [&](int i) {
    return part_dtype(job.dtype) == DType::float64 ? static_cast<const void*>(wide_factors + 2 * i)
                                                   : narrow_factors + 2 * i;
  };
  const auto form = [](const BlasMatrix& matrix) { return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
  const cudaDataType type = type_of(job.dtype);
  const auto& [count, strides] = job.batch;
  // cuBLAS takes matrices by columns, so it is asked for c' = b' a'.
  cublas.check(cublas.cublasGemmStridedBatchedEx_64(
      *handle, form(job.b), form(job.a), job.columns, job.rows, job.depth, factor(0), job.b.data, type, job.b.pitch,
      strides[2], job.a.data, type, job.a.pitch, strides[1], factor(1), job.c.data, type, job.c.pitch, strides[0],
      count, arithmetic_of(job.dtype, job.tf32), CUBLAS_GEMM_DEFAULT));
}

}  // namespace ndops::detail
