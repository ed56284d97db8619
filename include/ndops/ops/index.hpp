// Reading and writing at positions that an array gives. Indices have any integer dtype, and negative ones count from
// the end. One that is out of range touches no memory and throws IndexError: at once on the CPU, and on the GPU at
// every read of the result on the host.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct TakeOptions {
  /// The axis that the indices run along.
  std::int64_t axis = 0;
  /// What a negative index gives. Without it, one counts from the end.
  std::optional<Scalar> fill{};
};
/// The slices of x at the indices, whose shape replaces the axis.
/// The result has the dtype of `x`: [a, n, b] at indices [i, j] along axis 1 gives [a, i, j, b]. NumPy's `take`.
NDArray take(const NDArray& x, Argument indices, const TakeOptions& options = {}, const Call& call = {});

struct ScatterAddOptions {
  /// The axis that the indices run along.
  std::int64_t axis = 0;
};
/// x with the values added to the slices that take would read. Repeatable.
/// The result has the shape and dtype of `x`. NumPy's `add.at`.
NDArray scatter_add(const NDArray& x, Argument indices, Argument values, const ScatterAddOptions& options,
                    const Call& call);
/// The same, into a new array.
[[nodiscard("to write in place, pass {.out = {x}}")]] inline NDArray scatter_add(
    const NDArray& x, Argument indices, Argument values, const ScatterAddOptions& options = {}) {
  return scatter_add(x, indices, values, options, {});
}

using PutOptions = ScatterAddOptions;
/// x with the values at the slices that take would read. Of duplicates, the last wins.
/// The result has the shape and dtype of `x`. In place, its cost does not depend on the size of `x`. NumPy's
/// `x[indices] = values`.
NDArray put(const NDArray& x, Argument indices, Argument values, const PutOptions& options, const Call& call);
/// The same, into a new array.
[[nodiscard("to write in place, pass {.out = {x}}")]] inline NDArray put(const NDArray& x, Argument indices,
                                                                         Argument values,
                                                                         const PutOptions& options = {}) {
  return put(x, indices, values, options, {});
}

/// The slices of x at coordinates along its leading axes.
/// `coordinates` is [..., depth], as `nonzero` gives, and the result is [..., the axes of `x` after the first `depth`].
NDArray gather_nd(const NDArray& x, const NDArray& coordinates, NoOptions options = {}, const Call& call = {});
/// x with the values at the slices that gather_nd would read. Of duplicates, the last wins.
/// The result has the shape and dtype of `x`.
NDArray scatter_nd(const NDArray& x, const NDArray& coordinates, Argument values, NoOptions options, const Call& call);
/// The same, into a new array.
[[nodiscard("to write in place, pass {.out = {x}}")]] inline NDArray scatter_nd(const NDArray& x,
                                                                                const NDArray& coordinates,
                                                                                Argument values,
                                                                                NoOptions options = {}) {
  return scatter_nd(x, coordinates, values, options, {});
}

struct TakeAlongAxisOptions {
  /// The axis that the indices run along.
  std::int64_t axis = -1;
};
using PutAlongAxisOptions = TakeAlongAxisOptions;
/// Each row of x at the positions in the matching row of the indices.
/// The result has the dtype of `x`, and the extent of `indices` along the axis; the other axes broadcast. NumPy's
/// `take_along_axis`.
NDArray take_along_axis(const NDArray& x, const NDArray& indices, const TakeAlongAxisOptions& options = {},
                        const Call& call = {});
/// x with the values at the places that take_along_axis would read. Of duplicates, the last wins.
/// The result has the shape and dtype of `x`. NumPy's `put_along_axis`.
NDArray put_along_axis(const NDArray& x, const NDArray& indices, Argument values, const PutAlongAxisOptions& options,
                       const Call& call);
/// The same, into a new array.
[[nodiscard("to write in place, pass {.out = {x}}")]] inline NDArray put_along_axis(
    const NDArray& x, const NDArray& indices, Argument values, const PutAlongAxisOptions& options = {}) {
  return put_along_axis(x, indices, values, options, {});
}

/// The slices of x where the mask, which has its leading axes, is true. Waits for the GPU to count them.
/// The result is [K, the other axes of `x`], of its dtype. NumPy's `x[mask]`.
NDArray boolean_mask(const NDArray& x, const NDArray& mask, NoOptions options = {}, const Call& call = {});

struct OneHotOptions {
  /// The new axis's extent.
  Required<std::int64_t> depth{};
  /// The result's dtype.
  DType dtype = DType::float32;
};
/// A new last axis, with 1 at each index and 0 elsewhere.
/// The result is [the shape of `indices`, depth], of `dtype`. NumPy's `eye(depth)[indices]`.
NDArray one_hot(Argument indices, const OneHotOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
