// The GPU's matrix products, through cuBLAS.
#include "ops/vendor/cuda/cublas.hpp"

#include "ops/linalg/helpers.hpp"
#include "ops/vendor/cuda/types.hpp"

namespace ndops::detail {

void helpers::gemm(Cuda launch, const Gemm& job) {
  // Read as real or as complex numbers, the first is 1 and the second 0.
  alignas(16) const float narrow_factors[] = {1, 0, 0, 0};
  alignas(16) const double wide_factors[] = {1, 0, 0, 0};
  const auto factor = [&](int i) {
    return part_dtype(job.dtype) == DType::float64 ? static_cast<const void*>(wide_factors + 2 * i)
                                                   : narrow_factors + 2 * i;
  };
  const auto form = [](const BlasMatrix& matrix) { return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
  const cudaDataType type = type_of(job.dtype);
  const Offsets<3>& strides = job.batch.strides;
  with_cublas_handle(launch, job.workspace, [&](const Cublas& cublas, cublasHandle_t handle) {
    // cuBLAS takes matrices by columns, so it is asked for c' = b' a'.
    cublas.check(cublas.cublasGemmStridedBatchedEx_64(
        handle, form(job.b), form(job.a), job.columns, job.rows, job.depth, factor(0), job.b.data, type, job.b.pitch,
        strides[2], job.a.data, type, job.a.pitch, strides[1], factor(1), job.c.data, type, job.c.pitch, strides[0],
        job.batch.extent, arithmetic_of(job.dtype, job.tf32), CUBLAS_GEMM_DEFAULT));
  });
}

}  // namespace ndops::detail
