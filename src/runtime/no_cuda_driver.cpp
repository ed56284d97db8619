#include "src/runtime/driver.hpp"

ndops::detail::Driver* ndops::detail::cuda_driver() { return nullptr; }
