// Sentence embeddings with sentence-transformers/all-MiniLM-L6-v2, a BERT of six layers.
#pragma once

#include <ndops/ndops.hpp>

namespace nd = ndops;

/// `tokens` is [sentences, length], padded with 0. Each row of the result has length 1.
inline nd::NDArray embed(const nd::NamedArrays& weights, const nd::NDArray& tokens) {
  constexpr int kLayers = 6, kHeads = 12;
  const std::int64_t batch = tokens.extent(0), length = tokens.extent(1);
  const auto dense = [&](const nd::NDArray& x, const std::string& name, nd::Activation activation = {}) {
    return nd::linear(x, weights[name + ".weight"], weights[name + ".bias"], {activation});
  };
  const auto norm = [&](const nd::NDArray& x, const std::string& name) {
    return nd::layer_norm(x, weights[name + ".LayerNorm.weight"], weights[name + ".LayerNorm.bias"], {1e-12});
  };

  const nd::NDArray is_token = tokens != 0, mask = is_token.reshape({batch, 1, 1, length});
  nd::NDArray x = norm(weights["embeddings.word_embeddings.weight"][tokens] +
                           weights["embeddings.position_embeddings.weight"][nd::Range{0, length}] +
                           weights["embeddings.token_type_embeddings.weight"][0],
                       "embeddings");
  for (int i = 0; i < kLayers; ++i) {
    const std::string layer = "encoder.layer." + std::to_string(i), self = layer + ".attention.self.";
    const auto heads = [&](const nd::NDArray& y) { return y.reshape({batch, length, kHeads, -1}).transpose(1, 2); };
    const nd::NDArray mixed = nd::NDArray::empty(x.shape(), x.dtype());
    nd::attention(heads(dense(x, self + "query")), heads(dense(x, self + "key")), heads(dense(x, self + "value")), mask,
                  {}, {.out = {heads(mixed)}});
    x = norm(x + dense(mixed, layer + ".attention.output.dense"), layer + ".attention.output");
    const nd::NDArray hidden = dense(x, layer + ".intermediate.dense", nd::Activation::gelu);
    x = norm(x + dense(hidden, layer + ".output.dense"), layer + ".output");
  }
  const nd::NDArray sums = nd::fuse([&] { return (x * is_token.expand_dims(-1)).sum(1); })();
  return sums / nd::reduce_norm2(sums, {.axes = -1, .keep_dims = true});
}
