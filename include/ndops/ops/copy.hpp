// Moving elements between layouts and dtypes.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct CastOptions {
  Required<DType> dtype{};
};
/// A float becomes an integer by truncating and saturating, NaN giving 0; a narrower float by rounding once.
NDArray cast(const NDArray& x, const CastOptions& options = {}, const Call& call = {});

struct CopyOptions {
  Order order = Order::C;
};
NDArray copy(const NDArray& x, const CopyOptions& options = {}, const Call& call = {});

/// Writes `source` to `call.out`, broadcasting and casting it. `NDArray::assign` says the same more briefly.
NDArray assign(const NDArray& source, NoOptions options, const Call& call);

struct FillOptions {
  Required<Scalar> value{};
};
/// Sets every element of `call.out`. `NDArray::fill` says the same more briefly.
NDArray fill(const FillOptions& options, const Call& call);

}  // namespace NDOPS_API ndops
