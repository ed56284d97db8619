// Reading and writing at positions that an array gives. Indices have any integer dtype, and negative ones count from
// the end. One that is out of range touches no memory and throws IndexError: at once on the CPU, and on the GPU at
// every read of the result on the host.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct TakeOptions {
  std::int64_t axis = 0;
};
using ScatterAddOptions = TakeOptions;
/// The slices of `x` at `indices`, whose shape replaces the axis.
NDArray take(const NDArray& x, Argument indices, const TakeOptions& options = {}, const Call& call = {});
/// `x` with `values` added to the slices that `take` would read. Repeatable.
NDArray scatter_add(const NDArray& x, Argument indices, Argument values, const ScatterAddOptions& options,
                    const Call& call);
/// The same, into a new array.
[[nodiscard("to write in place, pass {.out = {x}}")]] inline NDArray scatter_add(
    const NDArray& x, Argument indices, Argument values, const ScatterAddOptions& options = {}) {
  return scatter_add(x, indices, values, options, {});
}

struct TakeAlongAxisOptions {
  std::int64_t axis = -1;
};
using PutAlongAxisOptions = TakeAlongAxisOptions;
/// Each lane of `x` at the positions in the matching lane of `indices`.
NDArray take_along_axis(const NDArray& x, const NDArray& indices, const TakeAlongAxisOptions& options = {},
                        const Call& call = {});
/// `x` with `values` at the places that `take_along_axis` would read. Of duplicates, the last wins.
NDArray put_along_axis(const NDArray& x, const NDArray& indices, Argument values, const PutAlongAxisOptions& options,
                       const Call& call);
/// The same, into a new array.
[[nodiscard("to write in place, pass {.out = {x}}")]] inline NDArray put_along_axis(
    const NDArray& x, const NDArray& indices, Argument values, const PutAlongAxisOptions& options = {}) {
  return put_along_axis(x, indices, values, options, {});
}

/// NumPy's `x[mask]`: `mask` has the leading axes of `x`. Waits for the GPU to count it.
NDArray boolean_mask(const NDArray& x, const NDArray& mask, NoOptions options = {}, const Call& call = {});

struct OneHotOptions {
  Required<std::int64_t> depth{};
  DType dtype = DType::float32;
};
NDArray one_hot(Argument indices, const OneHotOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
