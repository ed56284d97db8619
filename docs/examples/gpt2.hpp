// Text generation with distilbert/distilgpt2, a GPT-2 of six layers.
#pragma once

#include <ndops/ndops.hpp>

namespace nd = ndops;

class Gpt2 {
 public:
  /// The cache has room for `capacity` tokens of each sequence.
  Gpt2(const nd::NamedArrays& weights, std::int64_t batch, std::int64_t capacity)
      : weights_(weights),
        words_(weight("wte.weight")),
        cache_(nd::zeros({kLayers, 2, batch, kHeads, capacity, words_.extent(1) / kHeads}, words_.dtype())),
        places_(nd::arange(capacity)) {}

  /// The logits of what follows `tokens`, [batch, length]. Their keys and values go into the cache at `positions`.
  nd::NDArray logits(const nd::NDArray& tokens, const nd::NDArray& positions) const {
    const std::int64_t batch = tokens.extent(0), length = tokens.extent(1);
    // A mask hides the rest of the cache, so every step has the same shapes.
    const nd::NDArray mask = places_ <= positions.expand_dims(1);
    nd::NDArray x = words_[tokens] + weight("wpe.weight")[positions];
    for (int i = 0; i < kLayers; ++i) {
      const std::string layer = "h." + std::to_string(i);
      const nd::NDArray qkv = dense(norm(x, layer + ".ln_1"), layer + ".attn.c_attn")
                                  .reshape({batch, length, 3, kHeads, -1})
                                  .permute({2, 0, 3, 1, 4});
      const nd::NDArray cache = cache_[i];
      nd::put(cache, positions, qkv[nd::Range{1, 3}], {.axis = 3}, {.out = {cache}});
      const nd::NDArray mixed = nd::attention(qkv[0], cache[0], cache[1], mask);
      x += dense(mixed.transpose(1, 2).reshape(x.shape()), layer + ".attn.c_proj");
      const nd::NDArray hidden = dense(norm(x, layer + ".ln_2"), layer + ".mlp.c_fc", nd::Activation::gelu_tanh);
      x += dense(hidden, layer + ".mlp.c_proj");
    }
    return nd::linear(norm(x.slice(nd::all, -1), "ln_f"), words_);
  }

 private:
  static constexpr int kLayers = 6, kHeads = 12;

  const nd::NDArray& weight(const std::string& name) const { return weights_["transformer." + name]; }
  nd::NDArray norm(const nd::NDArray& x, const std::string& name) const {
    return nd::layer_norm(x, weight(name + ".weight"), weight(name + ".bias"));
  }
  /// GPT-2 stores its matrices as [in, out].
  nd::NDArray dense(const nd::NDArray& x, const std::string& name, nd::Activation activation = {}) const {
    return nd::linear(x, weight(name + ".weight").transpose(), weight(name + ".bias"), {activation});
  }

  const nd::NamedArrays& weights_;
  nd::NDArray words_, cache_, places_;
};

/// The `count` tokens that follow each row of `prompts`, [batch, length].
inline nd::NDArray generate(const nd::NamedArrays& weights, const nd::NDArray& prompts, std::int64_t count,
                            const nd::SampleOptions& sampling) {
  const std::int64_t batch = prompts.extent(0), length = prompts.extent(1);
  const Gpt2 model(weights, batch, length + count);
  const nd::NDArray position = nd::full({1}, length - 1), token = nd::zeros({batch, 1}, nd::DType::int64);
  const auto draw_token = [&](const nd::NDArray& logits) {
    const nd::NDArray draws = nd::random_uniform(position[0], {.shape = {batch}, .seed = 1});
    return nd::Arrays{nd::sample(logits, draws, sampling, {.out = {token.squeeze(1)}})};
  };
  draw_token(model.logits(prompts, nd::arange(length)));

  nd::Graph step([&] { return draw_token(model.logits(token, position += 1)); });
  const nd::NDArray tokens = nd::NDArray::empty({batch, count}, nd::DType::int64);
  for (std::int64_t i = 0; i < count; ++i) {
    if (i > 0) step.replay();
    tokens.slice(nd::all, i).assign(token.squeeze(1));
  }
  return tokens;
}
