// The binary search that both backends share.
#pragma once

#include "ops/element/arithmetic.hpp"

namespace ndops::detail {

/// The first position from `low` up to `high` at which a test holds, if it then holds at all later ones; or `high`.
template <class Index, class Test>
NDOPS_HOST_DEVICE Index first_where(std::type_identity_t<Index> low, Index high, Test test) {
  while (low < high) {
    const Index middle = (low + high) / 2;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

}  // namespace ndops::detail
