// New arrays, made on the context's device.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct ZerosOptions {
  Required<Shape> shape{};
  DType dtype = DType::float32;
};
using OnesOptions = ZerosOptions;
NDArray zeros(const ZerosOptions& options, const Call& call = {});
NDArray ones(const OnesOptions& options, const Call& call = {});

struct FullOptions {
  Required<Shape> shape{};
  Required<Scalar> value{};
  /// By default bool, int64 or float64, as `value` is.
  std::optional<DType> dtype{};
};
NDArray full(const FullOptions& options, const Call& call = {});

struct ArangeOptions {
  Scalar start = 0;
  Required<Scalar> stop{};
  Scalar step = 1;
  /// By default int64 if all three are integers, else float64.
  std::optional<DType> dtype{};
};
NDArray arange(const ArangeOptions& options, const Call& call = {});

struct LinspaceOptions {
  Required<Scalar> start{};
  Required<Scalar> stop{};
  Required<std::int64_t> count{};
  DType dtype = DType::float64;
};
/// Both ends are included.
NDArray linspace(const LinspaceOptions& options, const Call& call = {});

struct EyeOptions {
  Required<std::int64_t> rows{};
  /// By default as many as `rows`.
  std::optional<std::int64_t> columns{};
  std::int64_t offset = 0;
  DType dtype = DType::float64;
};
NDArray eye(const EyeOptions& options, const Call& call = {});

}  // namespace NDOPS_API ndops
