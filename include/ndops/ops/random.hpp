// Random arrays. An element depends only on the seed, the counter and its C-order position. `counter`, a rank-0 integer
// array that is 0 if left out, is read on the device, so changing it draws afresh without a new seed.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct RandomUniformOptions {
  /// The result's shape.
  Required<Shape> shape{};
  /// Any integer of up to 64 bits.
  Required<Scalar> seed{};
  /// The least result.
  Scalar low = 0;
  /// Above every result.
  Scalar high = 1;
  /// The result's dtype.
  DType dtype = DType::float32;
};
/// Uniform floats, the same on the CPU and the GPU.
/// They run from `low` up to, but without, `high`. The result has `shape` and `dtype`. NumPy's `Generator.uniform`.
NDArray random_uniform(const RandomUniformOptions& options, const Call& call = {});
/// The same, drawn afresh for each value of `counter`.
NDArray random_uniform(Argument counter, const RandomUniformOptions& options, const Call& call = {});

struct RandomIntegersOptions {
  /// The result's shape.
  Required<Shape> shape{};
  /// Any integer of up to 64 bits.
  Required<Scalar> seed{};
  /// The least result.
  Scalar low = 0;
  /// Above every result.
  Required<Scalar> high{};
  /// The result's dtype.
  DType dtype = DType::int64;
};
/// Uniform integers, the same on the CPU and the GPU.
/// They run from `low` up to, but without, `high`. The result has `shape` and `dtype`. NumPy's `Generator.integers`.
NDArray random_integers(const RandomIntegersOptions& options, const Call& call = {});
/// The same, drawn afresh for each value of `counter`.
NDArray random_integers(Argument counter, const RandomIntegersOptions& options, const Call& call = {});

struct RandomNormalOptions {
  /// The result's shape.
  Required<Shape> shape{};
  /// Any integer of up to 64 bits.
  Required<Scalar> seed{};
  /// Their mean.
  Scalar mean = 0;
  /// Their standard deviation.
  Scalar stdev = 1;
  /// The result's dtype.
  DType dtype = DType::float32;
};
/// Normally distributed floats.
/// The result has `shape` and `dtype`. NumPy's `Generator.normal`.
NDArray random_normal(const RandomNormalOptions& options, const Call& call = {});
/// The same, drawn afresh for each value of `counter`.
NDArray random_normal(Argument counter, const RandomNormalOptions& options, const Call& call = {});

struct RandomPermutationOptions {
  /// How many numbers there are.
  Required<std::int64_t> count{};
  /// Any integer of up to 64 bits.
  Required<Scalar> seed{};
};
/// The numbers from 0 to count - 1 in a random order, the same on the CPU and the GPU.
/// The result is [count], of int64: the `argsort` of as many 64-bit random integers. NumPy's `Generator.permutation`.
NDArray random_permutation(const RandomPermutationOptions& options, const Call& call = {});
/// The same, drawn afresh for each value of `counter`.
NDArray random_permutation(Argument counter, const RandomPermutationOptions& options, const Call& call = {});

}  // namespace NDOPS_API ndops
