#pragma once

#include <ndops/launch.hpp>

namespace ndops::detail {

[[noreturn]] void throw_index_error(const IndexFault& fault);

}  // namespace ndops::detail
