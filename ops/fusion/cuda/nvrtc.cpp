// Compiles fused kernels with NVRTC, from text that is all in the library.
#include <nvrtc.h>

#include <algorithm>

#include "ops/fusion/cuda/compiler.hpp"
#include "ops/vendor/library.hpp"
#include "shape/fail.hpp"

namespace ndops::detail::fusion {
namespace {

struct Nvrtc {
  void check(nvrtcResult status) const {
    if (status != NVRTC_SUCCESS) fail<DeviceError>("NVRTC failed: {}", nvrtcGetErrorString(status));
  }

  /// What a pair of NVRTC's functions give: one tells the size, and the other writes that many bytes.
  std::string fetch(nvrtcProgram program, decltype(&::nvrtcGetPTXSize) measure, decltype(&::nvrtcGetPTX) get) const {
    std::size_t size = 0;
    check(measure(program, &size));
    std::string bytes(size, '\0');
    check(get(program, bytes.data()));
    return bytes;
  }

  /// The latest architecture that it knows, up to that one.
  int nearest_architecture(int wanted) const {
    int count = 0;
    check(nvrtcGetNumSupportedArchs(&count));
    std::vector<int> known(count);
    check(nvrtcGetSupportedArchs(known.data()));
    std::erase_if(known, [&](int each) { return each > wanted; });
    return known.empty() ? wanted : std::ranges::max(known);
  }

  VendorLibrary library{
      {"NVRTC", "NDOPS_NVRTC", "the CUDA Toolkit's libnvrtc", toolkit_files("nvrtc", CUDART_VERSION / 1000)}};
  NDOPS_SYMBOL(nvrtcCreateProgram);
  NDOPS_SYMBOL(nvrtcDestroyProgram);
  NDOPS_SYMBOL(nvrtcCompileProgram);
  NDOPS_SYMBOL(nvrtcGetProgramLogSize);
  NDOPS_SYMBOL(nvrtcGetProgramLog);
  NDOPS_SYMBOL(nvrtcGetCUBINSize);
  NDOPS_SYMBOL(nvrtcGetCUBIN);
  NDOPS_SYMBOL(nvrtcGetPTXSize);
  NDOPS_SYMBOL(nvrtcGetPTX);
  NDOPS_SYMBOL(nvrtcGetNumSupportedArchs);
  NDOPS_SYMBOL(nvrtcGetSupportedArchs);
  NDOPS_SYMBOL(nvrtcGetErrorString);
};

}  // namespace

std::string compile(const Program& program, const Form& form, int architecture) {
  const auto& nvrtc = loaded<Nvrtc>();
  std::vector<const char*> names, texts;
  for (const auto& [name, contents] : embedded_headers()) {
    names.push_back(name);
    texts.push_back(contents);
  }
  for (const char* name : {"cmath", "limits", "variant", "cuda_bf16.h", "cuda_fp16.h", "ndops/dtype.hpp"}) {
    names.push_back(name);
    texts.push_back("");  // the prelude has what is needed of it
  }
  const std::string source = text("#include \"{}\"\n{}", names[0], source_of(program, form));
  nvrtcProgram handle = nullptr;
  nvrtc.check(nvrtc.nvrtcCreateProgram(&handle, source.c_str(), "fused.cu", static_cast<int>(names.size()),
                                       texts.data(), names.data()));
  const std::shared_ptr<void> destroy(nullptr, [&](void*) { nvrtc.nvrtcDestroyProgram(&handle); });

  // A GPU that is newer than NVRTC gets PTX, which its driver compiles.
  const int known = nvrtc.nearest_architecture(architecture);
  const std::string target = text("--gpu-architecture={}_{}", known == architecture ? "sm" : "compute", known);
  // Without the last option, a header in the program's working folder could take the place of the library's.
  const std::array options{target.c_str(),    "--std=c++20", "--device-as-default-execution-space",
                           "--device-int128", "--minimal",   "--no-source-include"};
  if (const nvrtcResult status = nvrtc.nvrtcCompileProgram(handle, options.size(), options.data());
      status != NVRTC_SUCCESS) {
    fail<DeviceError>("NVRTC failed: {}: {}", nvrtc.nvrtcGetErrorString(status),
                      nvrtc.fetch(handle, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog).c_str());
  }
  return known == architecture ? nvrtc.fetch(handle, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN)
                               : nvrtc.fetch(handle, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX);
}

}  // namespace ndops::detail::fusion
