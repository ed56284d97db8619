// Moving elements between layouts and dtypes.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct CastOptions {
  /// The result's dtype.
  Required<DType> dtype{};
};
/// Converts to another dtype. A float becomes an integer by truncating and saturating, NaN giving 0.
/// The result has the shape of `x`. A narrower float rounds once. NumPy's `astype`.
NDArray cast(const NDArray& x, const CastOptions& options = {}, const Call& call = {});

struct CopyOptions {
  /// Its memory order.
  Order order = Order::C;
};
/// A dense copy.
/// The result has the shape and dtype of `x`. NumPy's `copy`.
NDArray copy(const NDArray& x, const CopyOptions& options = {}, const Call& call = {});

/// Writes over the supplied output, broadcasting and casting.
/// Returns `call.out[0]`. `NDArray::assign` says the same more briefly. NumPy's `copyto`.
NDArray assign(const NDArray& source, NoOptions options, const Call& call);

struct FillOptions {
  /// Converted as by cast, but an integer must fit.
  Required<Scalar> value{};
};
/// Sets every element of the supplied output.
/// Returns `call.out[0]`. `NDArray::fill` says the same more briefly. NumPy's `fill`.
NDArray fill(const FillOptions& options, const Call& call);

}  // namespace NDOPS_API ndops
