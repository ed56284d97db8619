// Chooses the vector targets that are compiled. A file of Highway kernels includes this first, names itself in
// HWY_TARGET_INCLUDE, and is then compiled once for each target.
#pragma once

// Those that would add build time and nothing else, and those whose vectors have no fixed size.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_NEON_BF16 | HWY_ALL_SVE | HWY_RVV)
