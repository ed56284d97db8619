// Ops that share their input's elements. NDArray has each as a member too.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct AxesOptions {
  Axes axes{};
};
/// With `axes` omitted, reverses their order.
NDArray permute(const NDArray& x, const AxesOptions& options = {}, const Call& call = {});
NDArray flip(const NDArray& x, const AxesOptions& options = {}, const Call& call = {});
NDArray squeeze(const NDArray& x, const AxesOptions& options = {}, const Call& call = {});

struct ExpandDimsOptions {
  Required<Axes> axes{};
};
NDArray expand_dims(const NDArray& x, const ExpandDimsOptions& options = {}, const Call& call = {});

struct ShapeOptions {
  Required<Shape> shape{};
};
/// Copies where the strides forbid a view.
NDArray reshape(const NDArray& x, const ShapeOptions& options = {}, const Call& call = {});
NDArray broadcast_to(const NDArray& x, const ShapeOptions& options = {}, const Call& call = {});

struct SliceOptions {
  Required<Dims> starts{};
  Required<Dims> stops{};
  /// By default 1.
  std::optional<Dims> steps{};
  /// By default the leading ones.
  Axes axes{};
};
/// Python's `start:stop:step` on each of `axes`.
NDArray slice(const NDArray& x, const SliceOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
