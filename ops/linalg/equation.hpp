// Parses einsum's equations.
#pragma once

#include <map>
#include <ndops/ndarray.hpp>

namespace ndops::detail {

/// A character for each axis. The axes of an ellipsis get the codes from 1 up, counted from the last of them.
using Labels = std::string;

struct Equation {
  /// Throws unless the text is well formed, and suits the arrays.
  Equation(const std::string& text, std::span<const NDArray> arrays);

  std::vector<Labels> inputs;
  Labels output;
  /// After broadcasting.
  std::map<char, std::int64_t> extents;
};

}  // namespace ndops::detail
