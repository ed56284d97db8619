#include "src/runtime/driver.hpp"

const std::shared_ptr<ndops::detail::Driver>& ndops::detail::cuda_driver() {
  static const auto* const kNone = new std::shared_ptr<Driver>;  // never destroyed: global arrays may outlive it
  return *kNone;
}
