#pragma once

#include <ndops/op.hpp>

namespace ndops::detail {

/// Every op that the library ships; ops/builtin.cpp defines it. An explicit list survives static linking, which
/// self-registering globals do not.
std::vector<AnyOp> builtin_ops();

/// Looks up a name or a synonym, or throws with the nearest one.
NDOPS_API const ErasedOp& find_op(std::string_view name);  // NOLINT(readability-redundant-declaration)

/// What an option must be, for messages: its type, or its choices.
std::string expected_value(const OptionInfo& option);

}  // namespace ndops::detail
