#include "tests/bench/cublas_peer.hpp"

#include <cublas_v2.h>

#include <ndops/type_switch.hpp>

namespace bench {
namespace {

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw nd::DeviceError(cublasGetStatusString(status));
}

void* on_gpu(const nd::NDArray& array) {
  return nd::switch_floating(array.dtype(),
                             [&]<class T>(T) -> void* { return array.write<T>(nd::Context::current()).data(); });
}

}  // namespace

std::function<void()> cublas_call(const nd::NDArray& a, const nd::NDArray& b) {
  cublasHandle_t created = nullptr;
  check(cublasCreate(&created));
  const std::shared_ptr<cublasContext> handle(created, cublasDestroy);
  check(cublasSetStream(created, nd::Context::current().stream()));
  const nd::NDArray c = nd::NDArray::empty(a.shape(), a.dtype());
  return [handle, c, left = on_gpu(a), right = on_gpu(b), out = on_gpu(c)] {
    const float one = 1, zero = 0;
    const cudaDataType type = c.dtype() == nd::DType::float32 ? CUDA_R_32F : CUDA_R_16BF;
    const auto n = static_cast<int>(c.extent(-1));
    check(cublasGemmStridedBatchedEx(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, right, type, n, n * n, left,
                                     type, n, n * n, &zero, out, type, n, n * n, static_cast<int>(c.size() / n / n),
                                     CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  };
}

}  // namespace bench
