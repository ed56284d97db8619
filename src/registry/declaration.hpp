#pragma once

#include <ndops/op.hpp>

namespace ndops::detail {

/// Throws ArgumentError, with the reason, for a declaration that could not work.
void check_declaration(const ErasedOp& op);

}  // namespace ndops::detail
