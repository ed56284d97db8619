// What onesweep's histogram learns about the keys, and which passes that calls for. The host does not wait for it: it
// launches every pass, and those that are not needed return at once.
#pragma once

#include "ops/sort/cuda/algorithms.cuh"

namespace ndops::detail::sorting::onesweep {

inline constexpr int kDigitBits = 8, kDigits = 1 << kDigitBits;

/// Of the encoded keys in all the rows. It starts as zeros, which call for no pass.
struct Survey {
  unsigned long long highest, inverted_lowest;
  /// Set unless the rows were found to be in order.
  unsigned out_of_order;
};

/// The passes sort by the low digits of each key less `base`. Of those digits of `base`, only the last is not zero, so
/// the histograms of the keys themselves still serve, with that digit's rotated.
struct Schedule {
  int passes;
  std::uint64_t base;
};

/// Finds the fewest passes that cover the range of the keys, and that the job's buffers allow.
struct Scheduler {
  int least_passes, most_passes;
  bool only_even;
  /// Those below a narrow key in its word.
  int spare_bits;

  __device__ __forceinline__ bool heeds_range() const { return least_passes < most_passes; }

  __device__ __forceinline__ Schedule operator()(const Survey& survey) const {
    if (survey.out_of_order == 0) return {0, 0};
    if (!heeds_range()) return {most_passes, 0};
    const std::uint64_t low = ~survey.inverted_lowest, high = survey.highest;
    const auto last_shift = [&](int passes) { return spare_bits + (passes - 1) * kDigitBits; };
    int passes = max(least_passes, ceil_div(64 - spare_bits - __clzll(static_cast<long long>(high - low)), kDigitBits));
    if ((high >> last_shift(passes)) - (low >> last_shift(passes)) >= kDigits) ++passes;
    if (only_even) passes += passes % 2;
    return {passes, passes < most_passes ? low >> last_shift(passes) << last_shift(passes) : 0};
  }
};

}  // namespace ndops::detail::sorting::onesweep
