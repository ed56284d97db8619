#pragma once

#include <array>

#include "tests/support/tensor.hpp"

namespace tests {

/// Philox4x32-10, as two fractions from 0 up to 1.
inline std::array<Number, 2> philox_fractions(std::uint64_t position, std::uint64_t counter, std::uint64_t seed) {
  constexpr std::uint64_t kLow = 0xFFFFFFFF;
  std::array<std::uint64_t, 4> x{position & kLow, position >> 32, counter & kLow, counter >> 32};
  std::array<std::uint64_t, 2> key{seed & kLow, seed >> 32};
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t p = 0xD2511F53 * x[0], q = 0xCD9E8D57 * x[2];
    x = {q >> 32 ^ x[1] ^ key[0], q & kLow, p >> 32 ^ x[3] ^ key[1], p & kLow};
    key = {(key[0] + 0x9E3779B9) & kLow, (key[1] + 0xBB67AE85) & kLow};
  }
  return {(x[1] << 32 | x[0]) * 0x1p-64L, (x[3] << 32 | x[2]) * 0x1p-64L};
}

}  // namespace tests
