#pragma once

#include <ndops/api.h>

#include <bit>
#include <cstdint>
#include <type_traits>

namespace NDOPS_API ndops {

/// A 16-bit IEEE-style float. It only stores: arithmetic goes through `float`.
template <int MantissaBits>
struct Float16 {
  static constexpr int kBias = (1 << (14 - MantissaBits)) - 1;
  static constexpr std::uint16_t kSignBit = 0x8000;
  static constexpr std::uint16_t kInfinityBits = 0x7FFF >> MantissaBits << MantissaBits;

  std::uint16_t bits;

  Float16() = default;
  /// Rounds to nearest, ties to even.
  template <class T>
    requires std::is_arithmetic_v<T>
  constexpr Float16(T value) : bits(rounded(static_cast<double>(value))) {}

  /// The number with these bits.
  static constexpr Float16 from_bits(std::uint16_t bits) { return std::bit_cast<Float16>(bits); }

  /// Widens exactly.
  constexpr operator float() const {
    const std::uint32_t sign = static_cast<std::uint32_t>(bits & kSignBit) << 16;
    const std::uint32_t magnitude = bits & 0x7FFFU;
    const std::uint32_t shifted = magnitude << (23 - MantissaBits);
    if (magnitude >= kInfinityBits) return std::bit_cast<float>(sign | shifted | 0x7F800000U);
    // Multiplying moves the exponent to float's bias, and normalises subnormals on the way.
    constexpr auto kRebias = std::bit_cast<float>(static_cast<std::uint32_t>(254 - kBias) << 23);
    return std::bit_cast<float>(sign | std::bit_cast<std::uint32_t>(std::bit_cast<float>(shifted) * kRebias));
  }

 private:
  static constexpr std::uint16_t rounded(double value) {
    constexpr std::uint64_t kOne = 1;
    const auto raw = std::bit_cast<std::uint64_t>(value);
    const auto with_sign = [&](std::uint64_t low) { return static_cast<std::uint16_t>((raw >> 48 & kSignBit) | low); };
    const int exponent = static_cast<int>(raw >> 52 & 0x7FF) - 1023 + kBias;
    if (raw << 1 > std::uint64_t{0x7FF} << 53) return with_sign(kInfinityBits | kOne << (MantissaBits - 1));
    if (exponent > 2 * kBias) return with_sign(kInfinityBits);
    if (exponent < -MantissaBits) return with_sign(0);

    const int dropped = 52 - MantissaBits + (exponent < 1 ? 1 - exponent : 0);
    const std::uint64_t significand = (raw & ((kOne << 52) - 1)) | kOne << 52;
    const std::uint64_t kept = (significand + (kOne << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
    // The leading one, and any carry out of the rounding, add to the exponent.
    return with_sign(kept + (static_cast<std::uint64_t>(exponent < 1 ? 0 : exponent - 1) << MantissaBits));
  }
};

using float16 = Float16<10>;
using bfloat16 = Float16<7>;

}  // namespace NDOPS_API ndops
