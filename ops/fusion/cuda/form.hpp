// What a fused kernel is compiled for, besides its program. NVRTC compiles this too.
#pragma once

#include "ops/element/arithmetic.hpp"

namespace ndops::detail::fusion {

inline constexpr int kUnrolledAxes = 3;

/// How a pack's elements lie in an operand: all in one place, as neighbours, evenly apart, or also with jumps.
enum class Access : std::uint8_t { same, adjacent, strided, jumping };

/// The kind of layout that a kernel is compiled for. It holds no extent and no stride.
struct Form {
  /// Whether positions or offsets need 64 bits.
  bool is_wide;
  /// The axes, or kUnrolledAxes + 1 if there are more.
  int rank;
  bool folds_columns;
  /// Whether the packs of a warp interleave, and whether each of a block's tiles is the same distance from the last.
  bool is_striped, has_even_steps;
  /// Two bits for each slot.
  unsigned accesses;

  NDOPS_HOST_DEVICE constexpr Access access(int slot) const { return static_cast<Access>(accesses >> 2 * slot & 3); }
  NDOPS_HOST_DEVICE constexpr bool has_jumps() const { return (accesses & accesses >> 1 & 0x55555555) != 0; }
#ifndef __CUDACC_RTC__
  auto operator<=>(const Form&) const = default;
#endif
};

}  // namespace ndops::detail::fusion
