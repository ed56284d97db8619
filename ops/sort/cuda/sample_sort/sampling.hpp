// Where the sample sort takes its samples. The tests use this too, to build a row that misleads it.
#pragma once

#include "ops/element/arithmetic.hpp"

namespace ndops::detail::sorting::sample_sort {

/// A stratified sample: one place, chosen by a hash, in each of `count` equal stretches of `size` places.
class Strata {
 public:
  NDOPS_HOST_DEVICE Strata(unsigned count, unsigned size, unsigned seed)
      : step_(~0U / count), size_(size), seed_(seed) {}

  NDOPS_HOST_DEVICE unsigned place(unsigned stratum) const {
    unsigned hash = (stratum + (seed_ + 1) * 0x10001) * 0x9E3779B1;
    hash = (hash ^ hash >> 15) * 0x85EBCA77;
    hash = (hash ^ hash >> 13) * 0xC2B2AE3D;
    const auto fraction = static_cast<unsigned>((std::uint64_t{stratum} << 32 | hash) * step_ >> 32);
    return static_cast<unsigned>(std::uint64_t{fraction} * size_ >> 32);
  }

 private:
  unsigned step_, size_, seed_;
};

}  // namespace ndops::detail::sorting::sample_sort
