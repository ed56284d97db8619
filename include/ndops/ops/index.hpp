// Reading and writing at positions that an array gives. Indices have any integer dtype, and negative ones count from
// the end. One that is out of range touches no memory and throws IndexError: at once on the CPU, and on the GPU when
// the host next waits for that stream.
#pragma once

#include <ndops/array_or_scalar.hpp>
#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct TakeOptions {
  std::int64_t axis = 0;
};
using ScatterAddOptions = TakeOptions;
/// The slices of `x` at `indices`, whose shape replaces the axis.
NDArray take(const NDArray& x, const NDArray& indices, const TakeOptions& options = {}, const Call& call = {});
/// `x` with `values` added to the slices that `take` would read. Repeatable.
NDArray scatter_add(const NDArray& x, const NDArray& indices, ArrayOrScalar values,
                    const ScatterAddOptions& options = {}, const Call& call = {});

struct TakeAlongAxisOptions {
  std::int64_t axis = -1;
};
using PutAlongAxisOptions = TakeAlongAxisOptions;
/// Each lane of `x` at the positions in the matching lane of `indices`.
NDArray take_along_axis(const NDArray& x, const NDArray& indices, const TakeAlongAxisOptions& options = {},
                        const Call& call = {});
/// `x` with `values` at the places that `take_along_axis` would read. Of duplicates, the last wins.
NDArray put_along_axis(const NDArray& x, const NDArray& indices, ArrayOrScalar values,
                       const PutAlongAxisOptions& options = {}, const Call& call = {});

/// NumPy's `x[mask]`: `mask` has the leading axes of `x`. Waits for the GPU to count it.
NDArray boolean_mask(const NDArray& x, const NDArray& mask, NoOptions options = {}, const Call& call = {});

struct OneHotOptions {
  Required<std::int64_t> depth{};
  DType dtype = DType::float32;
};
NDArray one_hot(const NDArray& indices, const OneHotOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
