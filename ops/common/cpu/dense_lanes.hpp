// For kernels that want the elements along an axis next to each other. A transposing copy there and back costs less
// than striding would.
#pragma once

#include <optional>
#include <utility>

#include "ops/copy/helpers.hpp"

namespace ndops {

/// An input or an output, or if its lanes are not dense a scratch array that stands in for it.
class DenseLanes {
 public:
  DenseLanes(Cpu on, const Operand& array, int axis, bool always_apart = false) : on_(on), array_(array) {
    if (!always_apart && (array.layout.stride(axis) == 1 || array.layout.extent(axis) <= 1)) return;
    Dims strides = array.shape();
    std::int64_t stride = array.layout.extent(axis);
    for (int other = array.rank() - 1; other >= 0; --other) {
      strides[other] = other == axis ? 1 : std::exchange(stride, stride * array.layout.extent(other));
    }
    scratch_ = Operand{{array.dtype, {array.shape(), strides}}, on->scratch<std::byte>(stride * size_of(array.dtype))};
  }

  const Operand& operand() const { return scratch_ ? *scratch_ : array_; }
  void load() const {
    if (scratch_) helpers::copy(on_, *scratch_, array_);
  }
  void store() const {
    if (scratch_) helpers::copy(on_, array_, *scratch_);
  }

 private:
  Cpu on_;
  const Operand& array_;
  std::optional<Operand> scratch_;
};

}  // namespace ndops
