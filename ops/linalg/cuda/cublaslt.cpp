// A matrix product with a bias in its epilogue, through cuBLASLt.
#include <cublasLt.h>

#include "ops/engine/views.hpp"
#include "ops/linalg/helpers.hpp"
#include "ops/vendor/cuda/types.hpp"
#include "ops/vendor/handle_pool.hpp"
#include "ops/vendor/library.hpp"
#include "ops/vendor/plan_cache.hpp"
#include "ops/vendor/workspace.hpp"
#include "shape/fail.hpp"
#include "src/runtime/cuda/capture.hpp"
#include "src/runtime/cuda/device.hpp"

namespace ndops::detail {
namespace {

constexpr std::size_t kMaxPlans = 256;
/// Every pointer has this, so that a plan does not depend on addresses.
constexpr std::uint32_t kAlignment = 16;

/// The device, the dtype, the arithmetic, the weight's form, three extents and three pitches.
using Key = std::array<std::int64_t, 10>;
/// Empty if cuBLASLt has no algorithm for the job.
using Plan = std::optional<cublasLtMatmulAlgo_t>;

struct CublasLt {
  void check(cublasStatus_t status) const {
    if (status != CUBLAS_STATUS_SUCCESS) fail<DeviceError>("cuBLASLt failed: {}", cublasLtGetStatusString(status));
  }

  cublasLtHandle_t create_handle() const {
    cublasLtHandle_t handle = nullptr;
    check(cublasLtCreate(&handle));
    return handle;
  }

  /// The descriptor that `create` makes, which `destroy` will end.
  template <class Descriptor>
  auto make(auto create, cublasStatus_t (*destroy)(Descriptor*), auto... arguments) const {
    Descriptor* descriptor = nullptr;
    check(create(&descriptor, arguments...));
    return std::unique_ptr<Descriptor, decltype(destroy)>(descriptor, destroy);
  }

  VendorLibrary library{
      {"cuBLASLt", "NDOPS_CUBLASLT", "the CUDA Toolkit's libcublas", toolkit_files("cublasLt", CUBLAS_VER_MAJOR)}};
  NDOPS_SYMBOL(cublasLtCreate);
  NDOPS_SYMBOL(cublasLtGetStatusString);
  NDOPS_SYMBOL(cublasLtMatrixLayoutCreate);
  NDOPS_SYMBOL(cublasLtMatrixLayoutDestroy);
  NDOPS_SYMBOL(cublasLtMatmulDescCreate);
  NDOPS_SYMBOL(cublasLtMatmulDescDestroy);
  NDOPS_SYMBOL(cublasLtMatmulDescSetAttribute);
  NDOPS_SYMBOL(cublasLtMatmulPreferenceCreate);
  NDOPS_SYMBOL(cublasLtMatmulPreferenceDestroy);
  NDOPS_SYMBOL(cublasLtMatmulPreferenceSetAttribute);
  NDOPS_SYMBOL(cublasLtMatmulAlgoGetHeuristic);
  NDOPS_SYMBOL(cublasLtMatmul);
  mutable HandlePool<cublasLtHandle_t> handles;
  mutable PlanCache<Key, Plan> plans{kMaxPlans};
};

auto preferences(const CublasLt& lt) {
  auto preference = lt.make(lt.cublasLtMatmulPreferenceCreate, lt.cublasLtMatmulPreferenceDestroy);
  const auto set = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    lt.check(lt.cublasLtMatmulPreferenceSetAttribute(preference.get(), attribute, &value, sizeof value));
  };
  set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, std::uint64_t{kGemmWorkspaceBytes});
  // The other schemes round partial sums to the output's dtype.
  set(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  for (const auto matrix : {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
                            CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
    set(matrix, kAlignment);
  }
  return preference;
}

}  // namespace

bool helpers::multiply_with_bias(Cuda launch, const LinearJob& job) {
  const DType dtype = job.out.dtype;
  if (!job.bias || !job.bias->layout.is_dense() || dtype == DType::float64) return false;
  for (const Operand* array : {&job.out, &job.x, &job.weight, &*job.bias}) {
    if (!is_aligned(*array, kAlignment)) return false;
  }
  const std::optional<BlasMatrix> out = as_blas(job.out), x = as_blas(job.x), weight = as_blas(job.weight);
  if (!out || !x || !weight || out->transposed || x->transposed) return false;
  const std::int64_t rows = job.out.shape()[0], features = job.out.shape()[1], depth = job.x.shape()[1];
  const std::int64_t largest = std::max({rows, out->pitch, x->pitch, weight->pitch});
  const bool is_packable = (out->pitch | x->pitch | weight->pitch) * size_of(dtype) % kAlignment == 0;
  if (depth <= 1 || features == 1 || largest > INT32_MAX || !is_packable) return false;

  // cuBLASLt takes matrices by columns, so it is asked for out' = weight x', whose rows the bias runs along.
  const OutsideCapture outside;
  const auto& lt = loaded<CublasLt>();
  const auto handle = lt.handles.borrow(current_device(), [&] { return lt.create_handle(); });
  const auto layout = [&](std::int64_t height, std::int64_t width, std::int64_t pitch) {
    return lt.make(lt.cublasLtMatrixLayoutCreate, lt.cublasLtMatrixLayoutDestroy, type_of(dtype), height, width, pitch);
  };
  const auto a = weight->transposed ? layout(features, depth, weight->pitch) : layout(depth, features, weight->pitch);
  const auto b = layout(depth, rows, x->pitch), c = layout(features, rows, out->pitch);
  const cublasComputeType_t arithmetic = arithmetic_of(dtype, job.tf32);
  const auto product = lt.make(lt.cublasLtMatmulDescCreate, lt.cublasLtMatmulDescDestroy, arithmetic, CUDA_R_32F);
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
    lt.check(lt.cublasLtMatmulDescSetAttribute(product.get(), attribute, static_cast<void*>(&value), sizeof value));
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, std::int32_t{weight->transposed ? CUBLAS_OP_N : CUBLAS_OP_T});
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, std::uint32_t{CUBLASLT_EPILOGUE_BIAS});
  // The heuristic reads only this pointer's alignment.
  set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, std::uintptr_t{kAlignment});

  const Key key{current_device(), type_of(dtype), arithmetic, weight->transposed, rows,
                features,         depth,          out->pitch, x->pitch,           weight->pitch};
  const std::shared_ptr<const Plan> cached = lt.plans.get(key, [&] {
    cublasLtMatmulHeuristicResult_t best{};
    int found = 0;
    const cublasStatus_t status = lt.cublasLtMatmulAlgoGetHeuristic(*handle, product.get(), a.get(), b.get(), c.get(),
                                                                    c.get(), preferences(lt).get(), 1, &best, &found);
    if (status != CUBLAS_STATUS_NOT_SUPPORTED) lt.check(status);
    return std::make_shared<Plan>(found > 0 ? Plan(best.algo) : std::nullopt);
  });
  const Plan& plan = *cached;
  if (!plan) return false;

  set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, job.bias->data);
  const float one = 1, zero = 0;
  lt.check(lt.cublasLtMatmul(*handle, product.get(), &one, weight->data, a.get(), x->data, b.get(), &zero, out->data,
                             c.get(), out->data, c.get(), &*plan, launch->workspace(kGemmWorkspaceBytes),
                             kGemmWorkspaceBytes, launch->stream()));
  return true;
}

}  // namespace ndops::detail
