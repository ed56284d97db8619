// The GPU's Fourier transforms, through cuFFT.
#include <cufftXt.h>

#include <compare>

#include "ops/elementwise/helpers.hpp"
#include "ops/engine/copy.hpp"
#include "ops/fourier/helpers.hpp"
#include "ops/vendor/cuda/types.hpp"
#include "ops/vendor/library.hpp"
#include "ops/vendor/plan_cache.hpp"
#include "shape/fail.hpp"
#include "src/runtime/cuda/capture.hpp"
#include "src/runtime/cuda/device.hpp"

namespace ndops::detail {
namespace {

struct Cufft {
  VendorLibrary library{
      {"cuFFT", "NDOPS_CUFFT", "the CUDA Toolkit's libcufft", toolkit_files("cufft", CUFFT_VER_MAJOR)}};
  NDOPS_SYMBOL(cufftCreate);
  NDOPS_SYMBOL(cufftDestroy);
  NDOPS_SYMBOL(cufftSetAutoAllocation);
  NDOPS_SYMBOL(cufftXtMakePlanMany);
  NDOPS_SYMBOL(cufftSetStream);
  NDOPS_SYMBOL(cufftSetWorkArea);
  NDOPS_SYMBOL(cufftXtExec);
};

void check(cufftResult status) {
  if (status != CUFFT_SUCCESS) fail<DeviceError>("cuFFT failed with status {}", static_cast<int>(status));
}

/// All that a plan depends on.
struct Problem {
  int device;
  DType from, to;
  std::vector<long long> lengths;
  long long batch;

  auto operator<=>(const Problem&) const = default;
};

class Plan {
 public:
  explicit Plan(Problem problem) {
    check(cufft_.cufftCreate(&handle_));
    owner_.reset(static_cast<int*>(nullptr), [&cufft = cufft_, handle = handle_](int*) { cufft.cufftDestroy(handle); });
    check(cufft_.cufftSetAutoAllocation(handle_, 0));
    check(cufft_.cufftXtMakePlanMany(handle_, static_cast<int>(problem.lengths.size()), problem.lengths.data(), nullptr,
                                     1, 1, type_of(problem.from), nullptr, 1, 1, type_of(problem.to), problem.batch,
                                     &workspace_bytes_, type_of(std::max(problem.from, problem.to))));
  }

  void run(Cuda launch, const Transform& job) const {
    void* workspace = launch->workspace(workspace_bytes_);
    const std::scoped_lock lock(mutex_);  // the plan holds the stream and the workspace until its kernels are queued
    check(cufft_.cufftSetStream(handle_, launch->stream()));
    check(cufft_.cufftSetWorkArea(handle_, workspace));
    check(cufft_.cufftXtExec(handle_, job.x.data, job.out.data, job.is_forward ? CUFFT_FORWARD : CUFFT_INVERSE));
  }

 private:
  const Cufft& cufft_ = loaded<Cufft>();
  cufftHandle handle_ = 0;
  /// Destroys the handle, also when planning fails.
  std::shared_ptr<void> owner_;
  std::size_t workspace_bytes_ = 0;
  mutable std::mutex mutex_;
};

struct Plans {
  static constexpr std::size_t kCapacity = 128;

  mutable PlanCache<Problem, Plan> cache{kCapacity};
};

/// cuFFT scales nothing.
void scale_in_place(Cuda launch, const Operand& x, double scale) {
  const DType dtype = part_dtype(x.dtype);
  std::uint64_t bits = helpers::bits_of(scale, dtype);
  const Operand parts{{dtype, ShapeInfo({x.size() * (is_complex(x.dtype) ? 2 : 1)})}, x.data};
  const Operand factor{{dtype, {}}, &bits, true};
  helpers::apply(launch, elementwise::Arithmetic(elementwise::Multiply()),
                 {parts, {&parts, &factor}, {dtype, dtype, dtype}, false});
}

}  // namespace

void helpers::transform_dense(Cuda launch, const Transform& job) {
  const OutsideCapture outside;  // planning allocates
  const Operand& signal = is_complex(job.out.dtype) ? job.x : job.out;
  Problem problem{current_device(), job.x.dtype, job.out.dtype, {}, signal.size()};
  for (const std::int64_t axis : job.axes) problem.batch /= problem.lengths.emplace_back(signal.shape()[axis]);

  auto& cache = loaded<Plans>().cache;
  const std::shared_ptr<const Plan> plan = cache.get(problem, [&] { return std::make_shared<Plan>(problem); });
  if (is_being_captured(launch->stream())) cache.keep_for_good(plan);
  plan->run(launch, job);
  if (job.scale != 1) scale_in_place(launch, job.out, job.scale);
}

}  // namespace ndops::detail
