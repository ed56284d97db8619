#include <ndops/context.hpp>
#include <ndops/error.hpp>

#include "src/runtime/driver.hpp"

const std::shared_ptr<ndops::detail::Driver>& ndops::detail::cuda_driver() {
  static const auto* const kNone = new std::shared_ptr<Driver>;  // never destroyed: global arrays may outlive it
  return *kNone;
}

std::string ndops::cuda_device_description(int /*index*/) {
  throw DeviceError("this build of ndops has no CUDA backend");
}

std::string_view ndops::cuda_architectures() { return {}; }
