// The one way to give a kernel an operand in a layout, or a dtype, that it needs: through a copy in scratch memory.
#pragma once

#include <optional>
#include <utility>

#include "ops/engine/copy.hpp"
#include "shape/views.hpp"

namespace ndops::detail {

/// An operand, or a copy that a kernel works on in its place. Making one only takes the scratch memory, so a helper can
/// stage all its operands before it writes any.
template <class Backend>
class Staged {
 public:
  /// `wanted` describes the copy. Without it, the operand serves as it is.
  Staged(Backend launch, const Operand& array, const std::optional<ArrayInfo>& wanted)
      : launch_(launch), array_(array) {
    if (wanted) copy_ = Operand{*wanted, launch->template scratch<std::byte>(wanted->size() * size_of(wanted->dtype))};
  }
  /// An output that is worked out in an input's copy.
  Staged(const Operand& array, const Staged& input) : launch_(input.launch_), array_(array), copy_(input.copy_) {}

  /// What the kernel works on.
  const Operand& operand() const { return copy_ ? *copy_ : array_; }
  bool is_copy() const { return copy_.has_value(); }

  /// Fills the copy of an input.
  const Operand& load() const {
    if (copy_) helpers::copy_or_cast(launch_, *copy_, array_);
    return operand();
  }
  /// Writes the copy of an output back.
  void store() const {
    if (copy_) helpers::copy_or_cast(launch_, array_, *copy_);
  }

 private:
  Backend launch_;
  Operand array_;
  std::optional<Operand> copy_;
};

// These describe the copy that an operand needs, and give none if it is fine as it is.

/// Dense, and in C order.
inline std::optional<ArrayInfo> in_c_order(const Operand& array) {
  return array.layout.is_dense() ? std::nullopt : std::optional(ArrayInfo{array.dtype, ShapeInfo(array.shape())});
}

inline bool has_dense_rows(const Operand& array, int axis) {
  return array.layout.stride(axis) == 1 || array.layout.extent(axis) <= 1;
}

/// With adjacent elements along `axis`. A transposing copy there and back costs less than striding would.
inline std::optional<ArrayInfo> in_rows_along(const Operand& array, int axis, bool always = false) {
  if (!always && has_dense_rows(array, axis)) return std::nullopt;
  Dims strides = array.shape();
  std::int64_t stride = array.layout.extent(axis);
  for (int other = array.rank() - 1; other >= 0; --other) {
    strides[other] = other == axis ? 1 : std::exchange(stride, stride * array.layout.extent(other));
  }
  return ArrayInfo{array.dtype, {array.shape(), strides}};
}

/// An input, dense and in C order.
template <class Backend>
Operand dense(Backend launch, const Operand& source) {
  return Staged(launch, source, in_c_order(source)).load();
}

/// An input in C order with another shape: a view if its strides allow one, else a copy.
template <class Backend>
Operand with_shape(Backend launch, const Operand& source, const Shape& shape) {
  const std::optional<ShapeInfo> layout = reshaped(source.layout, shape);
  return layout ? source.view(*layout) : dense(launch, source).view(ShapeInfo(shape));
}

/// The same, with every axis after the first joined into one.
template <class Backend>
Operand as_matrix(Backend launch, const Operand& source) {
  return with_shape(launch, source, {source.shape()[0], ShapeInfo(source.shape().without(0)).size()});
}

/// An input that does not run across `target`. The CPU's tiles take any.
inline const Operand& aligned_with(Cpu /*launch*/, const Operand& /*target*/, const Operand& source) {
  return source;  // NOLINT(bugprone-return-const-ref-from-parameter)
}
#ifdef NDOPS_WITH_CUDA
inline Operand aligned_with(Cuda launch, const Operand& target, const Operand& source) {
  if (!helpers::runs_across(target, source)) return source;
  return Staged(launch, source, ArrayInfo{source.dtype, dense_like(target.layout)}).load();
}
#endif

}  // namespace ndops::detail
