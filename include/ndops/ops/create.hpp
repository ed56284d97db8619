// New arrays, made on the context's device.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct ZerosOptions {
  /// The result's shape.
  Required<Shape> shape{};
  /// The result's dtype.
  DType dtype = DType::float32;
};
using OnesOptions = ZerosOptions;
/// An array of zeros.
/// The result has `shape` and `dtype`. NumPy's `zeros`.
NDArray zeros(const ZerosOptions& options, const Call& call = {});
/// An array of ones.
/// The result has `shape` and `dtype`. NumPy's `ones`.
NDArray ones(const OnesOptions& options, const Call& call = {});

struct FullOptions {
  /// The result's shape.
  Required<Shape> shape{};
  /// Converted as by cast, but an integer must fit.
  Required<Scalar> value{};
  /// By default bool, int64 or float64, as `value` is.
  std::optional<DType> dtype{};
};
/// An array of one value.
/// The result has `shape` and `dtype`. NumPy's `full`.
NDArray full(const FullOptions& options, const Call& call = {});

struct ArangeOptions {
  /// The first.
  Scalar start = 0;
  /// The bound.
  Required<Scalar> stop{};
  /// The distance between them.
  Scalar step = 1;
  /// By default int64 if all three are integers, else float64.
  std::optional<DType> dtype{};
};
/// Evenly spaced numbers, up to but without the stop.
/// The result is a vector of ceil((stop - start) / step) elements of `dtype`. NumPy's `arange`.
NDArray arange(const ArangeOptions& options, const Call& call = {});

struct LinspaceOptions {
  /// The first.
  Required<Scalar> start{};
  /// The last.
  Required<Scalar> stop{};
  /// How many.
  Required<std::int64_t> count{};
  /// The result's dtype.
  DType dtype = DType::float64;
};
/// Evenly spaced numbers, with both ends. For an integer dtype they are rounded down.
/// The result is a vector of `count` elements of `dtype`. NumPy's `linspace`.
NDArray linspace(const LinspaceOptions& options, const Call& call = {});

struct EyeOptions {
  /// How many.
  Required<std::int64_t> rows{};
  /// By default as many as `rows`.
  std::optional<std::int64_t> columns{};
  /// Which diagonal: positive is above the main one.
  std::int64_t offset = 0;
  /// The result's dtype.
  DType dtype = DType::float64;
};
/// A matrix with ones on a diagonal, and zeros elsewhere.
/// The result is [rows, columns], of `dtype`. NumPy's `eye`.
NDArray eye(const EyeOptions& options, const Call& call = {});

}  // namespace NDOPS_API ndops
