// The compiled kernels, which all threads share.
#include "ops/fusion/cuda/compiler.hpp"
#include "ops/vendor/library.hpp"
#include "ops/vendor/plan_cache.hpp"
#include "src/runtime/cuda/capture.hpp"
#include "src/runtime/cuda/device.hpp"

namespace ndops::detail::fusion {
namespace {

class Kernel {
 public:
  explicit Kernel(const std::string& code) {
    cudaLibrary_t loaded = nullptr;
    check_cuda(cudaLibraryLoadData(&loaded, code.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
               "loading a fused kernel");
    library_.reset(loaded, [](cudaLibrary_t library) {
      const OutsideCapture outside;
      if (cudaLibraryUnload(library) != cudaSuccess) cudaGetLastError();
    });
    check_cuda(cudaLibraryGetKernel(&kernel_, loaded, "fused"), "finding a fused kernel");
  }

  const void* function() const { return kernel_; }

 private:
  std::shared_ptr<std::remove_pointer_t<cudaLibrary_t>> library_;
  cudaKernel_t kernel_ = nullptr;
};

struct Kernels {
  static constexpr std::size_t kCapacity = 512;

  mutable PlanCache<std::tuple<int, Form, Program>, Kernel> by_architecture{kCapacity};
};

int current_architecture() {
  const auto attribute = [device = current_device()](cudaDeviceAttr which) {
    int value = 0;
    check_cuda(cudaDeviceGetAttribute(&value, which, device), "reading a device's architecture");
    return value;
  };
  return 10 * attribute(cudaDevAttrComputeCapabilityMajor) + attribute(cudaDevAttrComputeCapabilityMinor);
}

}  // namespace

void launch_compiled(const Program& program, const Form& form, void* plan, unsigned blocks, unsigned threads,
                     cudaStream_t stream) {
  const OutsideCapture outside;  // a kernel's code is loaded at its first launch
  const auto& kernels = loaded<Kernels>();
  const int architecture = current_architecture();
  const std::shared_ptr<const Kernel> kernel = kernels.by_architecture.get(
      {architecture, form, program}, [&] { return std::make_shared<Kernel>(compile(program, form, architecture)); });
  if (is_being_captured(stream)) kernels.by_architecture.keep_for_good(kernel);
  check_cuda(cudaLaunchKernel(kernel->function(), blocks, threads, &plan, 0, stream), "launching a fused kernel");
}

}  // namespace ndops::detail::fusion
