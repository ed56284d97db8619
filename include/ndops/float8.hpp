#pragma once

#include <ndops/api.h>

#include <bit>
#include <cstdint>

namespace NDOPS_API ndops {

/// An 8-bit float of the Open Compute Project's formats. It only stores: arithmetic goes through `float`.
template <int MantissaBits>
struct Float8 {
  static constexpr int kBias = (1 << (6 - MantissaBits)) - 1;
  /// The bits of the first magnitude that is not finite. E4M3 has no infinity, so there that is NaN.
  static constexpr std::uint32_t kOverflowBits = MantissaBits == 2 ? 0x7C : 0x7F;

  std::uint8_t bits;

  Float8() = default;
  /// Rounds to nearest, ties to even.
  constexpr explicit Float8(float value) : bits(rounded(value)) {}

  /// Widens exactly.
  constexpr operator float() const {
    const std::uint32_t magnitude = bits & 0x7FU, sign = (bits & 0x80U) << 24;
    const std::uint32_t finite =
        magnitude < 1 << MantissaBits
            ? std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) / (1 << (kBias + MantissaBits - 1)))
            : (magnitude << kDropped) + kRebias;
    const bool is_infinity = MantissaBits == 2 && magnitude == kOverflowBits;
    return std::bit_cast<float>(sign | (magnitude < kOverflowBits ? finite : is_infinity ? 0x7F800000U : 0x7FC00000U));
  }

 private:
  static constexpr int kDropped = 23 - MantissaBits;
  static constexpr std::uint32_t kRebias = (127 - kBias) << 23;

  static constexpr std::uint8_t rounded(float value) {
    const auto raw = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = raw & 0x7FFFFFFFU;
    // Adding this leaves a subnormal's bits at the end of the float's.
    constexpr std::uint32_t kAligner = kRebias + ((kDropped + 1) << 23);
    const std::uint32_t kept =
        magnitude < kRebias + (1 << 23)
            ? std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + std::bit_cast<float>(kAligner)) - kAligner
            : (magnitude - kRebias + (1 << (kDropped - 1)) - 1 + (magnitude >> kDropped & 1)) >> kDropped;
    return static_cast<std::uint8_t>((raw >> 24 & 0x80) | (magnitude > 0x7F800000U ? 0x7F
                                                           : kept < kOverflowBits  ? kept
                                                                                   : kOverflowBits));
  }
};

/// Up to 448, and then NaN.
using float8_e4m3 = Float8<3>;
/// Up to 57,344, and then infinity.
using float8_e5m2 = Float8<2>;

}  // namespace NDOPS_API ndops
