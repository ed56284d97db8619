// Short spellings of common calls. Each forwards to its op, on the current context.
#pragma once

#include <ndops/ops/create.hpp>
#include <ndops/ops/index.hpp>
#include <ndops/ops/join.hpp>
#include <ndops/ops/normalize.hpp>
#include <ndops/ops/scan.hpp>
#include <ndops/ops/sort.hpp>

namespace NDOPS_API ndops {

// Most of these are templates so that a braced list of options always picks the op's own overload.

/// Zeros of a shape, by default float32: `zeros({2, 3})`, `zeros(x.shape(), DType::int32)`.
template <class = void>
[[nodiscard]] NDArray zeros(const Shape& shape, std::optional<DType> dtype = {}) {
  return zeros(ZerosOptions{shape, dtype.value_or(DType::float32)});
}
/// A vector of zeros.
[[nodiscard]] NDArray zeros(Integer auto size, std::optional<DType> dtype = {}) {
  return zeros(Shape{detail::signed_position(size)}, dtype);
}

/// Ones of a shape, by default float32: `ones({2, 3})`, `ones(x.shape(), DType::int32)`.
template <class = void>
[[nodiscard]] NDArray ones(const Shape& shape, std::optional<DType> dtype = {}) {
  return ones(OnesOptions{shape, dtype.value_or(DType::float32)});
}
/// A vector of ones.
[[nodiscard]] NDArray ones(Integer auto size, std::optional<DType> dtype = {}) {
  return ones(Shape{detail::signed_position(size)}, dtype);
}

/// One value in a shape: `full({2, 3}, 7)`. The dtype is by default bool, int64 or float64, as the value is.
[[nodiscard]] NDArray full(const Shape& shape, std::convertible_to<Scalar> auto value,
                           std::optional<DType> dtype = {}) {
  return full(FullOptions{shape, value, dtype});
}

/// Zeros with the shape of `x`, and by default its dtype.
[[nodiscard]] inline NDArray zeros_like(const NDArray& x, std::optional<DType> dtype = {}) {
  return zeros(x.shape(), dtype.value_or(x.dtype()));
}
/// Ones with the shape of `x`, and by default its dtype.
[[nodiscard]] inline NDArray ones_like(const NDArray& x, std::optional<DType> dtype = {}) {
  return ones(x.shape(), dtype.value_or(x.dtype()));
}
/// One value with the shape of `x`, and by default its dtype.
[[nodiscard]] inline NDArray full_like(const NDArray& x, Scalar value, std::optional<DType> dtype = {}) {
  return full(x.shape(), value, dtype.value_or(x.dtype()));
}

/// Evenly spaced numbers, without the stop: `arange(10)`, `arange(2, 10)`, `arange(0, 1, 0.25)`.
[[nodiscard]] NDArray arange(RealElement auto stop) { return arange(ArangeOptions{.stop = stop}); }
/// The same, from `start`.
[[nodiscard]] NDArray arange(RealElement auto start, RealElement auto stop, Scalar step = 1) {
  return arange(ArangeOptions{start, stop, step});
}
/// `count` evenly spaced numbers, with both ends: `linspace(0, 1, 11)`.
[[nodiscard]] inline NDArray linspace(Scalar start, Scalar stop, std::int64_t count) {
  return linspace(LinspaceOptions{start, stop, count});
}

/// The `k` largest along an axis, and their positions: `top_k(x, 5)`.
[[nodiscard]] TopKResult top_k(const NDArray& x, Integer auto k, std::int64_t axis = -1) {
  return top_k(x, TopKOptions{k, axis});
}

/// `concat` along an axis.
[[nodiscard]] NDArray concat(const Arrays& xs, Integer auto axis) {
  return concat(xs, ConcatOptions{detail::signed_position(axis)});
}
/// `stack` along an axis.
[[nodiscard]] NDArray stack(const Arrays& xs, Integer auto axis) {
  return stack(xs, StackOptions{detail::signed_position(axis)});
}
/// `take` along an axis.
[[nodiscard]] NDArray take(const NDArray& x, Argument indices, Integer auto axis) {
  return take(x, indices, TakeOptions{detail::signed_position(axis)});
}
/// `softmax` along an axis.
[[nodiscard]] NDArray softmax(const NDArray& x, Integer auto axis) {
  return softmax(x, SoftmaxOptions{detail::signed_position(axis)});
}
/// `log_softmax` along an axis.
[[nodiscard]] NDArray log_softmax(const NDArray& x, Integer auto axis) {
  return log_softmax(x, SoftmaxOptions{detail::signed_position(axis)});
}
/// `sort` along an axis.
[[nodiscard]] NDArray sort(const NDArray& x, Integer auto axis) {
  return sort(x, SortOptions{detail::signed_position(axis)});
}
/// `argsort` along an axis.
[[nodiscard]] NDArray argsort(const NDArray& x, Integer auto axis) {
  return argsort(x, ArgsortOptions{detail::signed_position(axis)});
}
/// `cumsum` along an axis.
[[nodiscard]] NDArray cumsum(const NDArray& x, Integer auto axis) {
  return cumsum(x, CumsumOptions{detail::signed_position(axis)});
}
/// `cumprod` along an axis.
[[nodiscard]] NDArray cumprod(const NDArray& x, Integer auto axis) {
  return cumprod(x, CumprodOptions{detail::signed_position(axis)});
}

}  // namespace NDOPS_API ndops
