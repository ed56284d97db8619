#include <cublas_v2.h>

#include <map>
#include <mutex>

#include "ops/matrix/helpers.hpp"
#include "ops/matrix/shared_library.hpp"
#include "src/runtime/cuda/capture.hpp"
#include "src/runtime/cuda/device.hpp"

namespace ndops {
namespace {

class Cublas {
 public:
  static Cublas& instance() {
    static auto* const kInstance = new Cublas;
    return *kInstance;
  }

  void gemm(const Gemm& job, StreamHandle stream) {
    const detail::OutsideCapture outside;  // cuBLAS allocates when it first needs to
    const std::scoped_lock lock(mutex_);
    cublasHandle_t handle = current_handle();
    check(set_stream_(handle, stream));
    check(set_workspace_(handle, job.workspace, kGemmWorkspaceBytes));

    const bool wide = job.dtype == DType::float64;
    const float narrow_factors[] = {1, 0};
    const double wide_factors[] = {1, 0};
    const auto factor = [&](int i) { return wide ? static_cast<const void*>(wide_factors + i) : narrow_factors + i; };
    const cudaDataType type = wide                          ? CUDA_R_64F
                              : job.dtype == DType::float32 ? CUDA_R_32F
                              : job.dtype == DType::float16 ? CUDA_R_16F
                                                            : CUDA_R_16BF;
    const cublasComputeType_t compute = wide                             ? CUBLAS_COMPUTE_64F
                                        : job.tf32 && type == CUDA_R_32F ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                                         : CUBLAS_COMPUTE_32F;
    const auto form = [](const BlasMatrix& matrix) { return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
    const auto& [count, strides] = job.batch;
    // cuBLAS takes matrices by columns, so it is asked for c' = b' a'.
    check(gemm_(handle, form(job.b), form(job.a), job.columns, job.rows, job.depth, factor(0), job.b.data, type,
                job.b.pitch, strides[2], job.a.data, type, job.a.pitch, strides[1], factor(1), job.c.data, type,
                job.c.pitch, strides[0], count, compute, CUBLAS_GEMM_DEFAULT));
  }

 private:
  static std::string file() { return text("libcublas.so.{}", CUBLAS_VER_MAJOR); }

  template <class Function>
  Function* require(const char* name) const {
    Function* function = library_.find<Function>(name);
    if (function == nullptr)
      fail<DeviceError>("the GPU needs {} for this; put it on the library path, or name it in NDOPS_CUBLAS", file());
    return function;
  }

  void check(cublasStatus_t status) const {
    if (status != CUBLAS_STATUS_SUCCESS) fail<DeviceError>("cuBLAS failed: {}", status_text_(status));
  }

  cublasHandle_t current_handle() {
    cublasHandle_t& handle = handles_[detail::current_device()];
    if (handle == nullptr) {
      check(create_(&handle));
      check(set_math_(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    }
    return handle;
  }

  SharedLibrary library_{"NDOPS_CUBLAS", {file(), "/usr/local/cuda/lib64/" + file()}};
  decltype(&cublasCreate_v2) create_ = require<decltype(cublasCreate_v2)>("cublasCreate_v2");
  decltype(&cublasSetMathMode) set_math_ = require<decltype(cublasSetMathMode)>("cublasSetMathMode");
  decltype(&cublasSetStream_v2) set_stream_ = require<decltype(cublasSetStream_v2)>("cublasSetStream_v2");
  decltype(&cublasSetWorkspace_v2) set_workspace_ = require<decltype(cublasSetWorkspace_v2)>("cublasSetWorkspace_v2");
  decltype(&cublasGetStatusString) status_text_ = require<decltype(cublasGetStatusString)>("cublasGetStatusString");
  decltype(&cublasGemmStridedBatchedEx_64) gemm_ =
      require<decltype(cublasGemmStridedBatchedEx_64)>("cublasGemmStridedBatchedEx_64");
  std::mutex mutex_;
  std::map<int, cublasHandle_t> handles_;
};

}  // namespace

void helpers::gemm(Cuda on, const Gemm& job) { Cublas::instance().gemm(job, on->stream()); }

}  // namespace ndops
