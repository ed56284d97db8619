#pragma once

#include <ndops/launch.hpp>

namespace ndops::detail {

[[noreturn]] void throw_data_fault(const DataFault& fault);

}  // namespace ndops::detail
