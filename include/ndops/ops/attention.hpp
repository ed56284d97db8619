// Attention, and the embedding of positions that goes with it. Arrays are [batch, heads, length, width].
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct AttentionOptions {
  /// Hides from each query the keys that follow it, where the last query is at the last key.
  bool causal = false;
  /// What the dot products are multiplied by. By default 1 / sqrt(width).
  std::optional<double> scale{};
  /// Lets the GPU round float32 inputs to TF32.
  bool tf32 = false;
};
/// Scaled dot-product attention: softmax(q k' * scale + mask) v, in memory that grows with the lengths and not with
/// their product.
/// `k` and `v` may have fewer heads, which neighbouring heads of `q` then share, and `v` may have another width, which
/// is the result's. `mask` broadcasts to [batch, heads, queries, keys]: bools keep what is true, and floats are added.
/// A masked key is ignored, NaN or not, and a query with no key gives zeros. PyTorch's `scaled_dot_product_attention`.
NDArray attention(const NDArray& q, const NDArray& k, const NDArray& v, const std::optional<NDArray>& mask = {},
                  const AttentionOptions& options = {}, const Call& call = {});

struct RopeOptions {
  /// Pair i turns by position * base^(-2i / width) radians.
  double base = 10000;
  /// Pairs neighbouring elements, and not those half the width apart.
  bool interleaved = false;
};
/// The rotary position embedding, which turns pairs of elements by angles that grow with their position.
/// `x` has an even width, and `positions` is [length] or [batch, length]. The result has the shape and dtype of `x`.
NDArray rope(const NDArray& x, const NDArray& positions, const RopeOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
