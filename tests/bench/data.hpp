#pragma once

#include <ndops/ndarray.hpp>

namespace bench {

/// Random floats are normal, and random integers uniform. `sorted` and `reversed` are filled as `random`.
enum class Distribution : std::uint8_t { random, sorted, reversed, equal, few, masked, nans, narrow, sparse, near_one };

/// `array` is dense. Each of the two programs has its own, for its device.
void fill_randomly(const ndops::NDArray& array, Distribution distribution, double density, std::uint64_t seed);

}  // namespace bench
