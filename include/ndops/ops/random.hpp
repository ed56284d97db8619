// Random arrays. An element depends only on the seed, the counter and its C-order position. `counter`, a rank-0 integer
// array that is 0 if left out, is read on the device, so changing it draws afresh without a new seed.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct RandomUniformOptions {
  Required<Shape> shape{};
  Required<Scalar> seed{};
  Scalar low = 0;
  Scalar high = 1;
  DType dtype = DType::float32;
};
/// From `low` up to, but without, `high`. The CPU and the GPU give the same bits.
NDArray random_uniform(const RandomUniformOptions& options, const Call& call = {});
NDArray random_uniform(Argument counter, const RandomUniformOptions& options, const Call& call = {});

struct RandomIntegersOptions {
  Required<Shape> shape{};
  Required<Scalar> seed{};
  Scalar low = 0;
  Required<Scalar> high{};
  DType dtype = DType::int64;
};
/// The same for integers.
NDArray random_integers(const RandomIntegersOptions& options, const Call& call = {});
NDArray random_integers(Argument counter, const RandomIntegersOptions& options, const Call& call = {});

struct RandomNormalOptions {
  Required<Shape> shape{};
  Required<Scalar> seed{};
  Scalar mean = 0;
  Scalar stdev = 1;
  DType dtype = DType::float32;
};
NDArray random_normal(const RandomNormalOptions& options, const Call& call = {});
NDArray random_normal(Argument counter, const RandomNormalOptions& options, const Call& call = {});

}  // namespace NDOPS_API ndops
