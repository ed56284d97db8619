// Runs the models in docs/examples on small random weights. `./dev test-models` has the real ones.
#include "docs/examples/gpt2.hpp"
#include "docs/examples/minilm.hpp"
#include "tests/support/checks.hpp"

namespace tests {
namespace {

constexpr std::int64_t kWidth = 24, kVocabulary = 50;

struct RandomWeights {
  void add(const std::string& name, const nd::Shape& shape) {
    arrays[name] = nd::random_normal({.shape = shape, .seed = std::ssize(arrays), .stdev = 0.3});
  }
  void add_layer(const std::string& name, const nd::Shape& shape = {kWidth, kWidth}) {
    add(name + ".weight", shape);
    add(name + ".bias", {shape.back()});
  }

  nd::NamedArrays arrays;
};

bool are_close(const nd::NDArray& a, const nd::NDArray& b) { return nd::allclose(a, b, {1e-3, 1e-5}).item<bool>(); }

TEST_CASE("padding does not change a sentence's embedding", "[models]") {
  on_each_backend([] {
    skip_without_blas();
    RandomWeights weights;
    for (const std::string table : {"word", "position", "token_type"})
      weights.add("embeddings." + table + "_embeddings.weight", {kVocabulary, kWidth});
    weights.add_layer("embeddings.LayerNorm", {kWidth});
    for (int i = 0; i < 6; ++i) {
      const std::string layer = "encoder.layer." + std::to_string(i);
      for (const char* name : {".attention.self.query", ".attention.self.key", ".attention.self.value",
                               ".attention.output.dense", ".intermediate.dense", ".output.dense"}) {
        weights.add_layer(layer + name);
      }
      for (const char* name : {".attention.output.LayerNorm", ".output.LayerNorm"}) {
        weights.add_layer(layer + name, {kWidth});
        weights.arrays.at(layer + name + ".weight") += 1;
      }
    }
    const nd::NDArray both = embed(weights.arrays, nd::NDArray::from<int>({2, 5}, {7, 3, 9, 0, 0, 1, 2, 3, 4, 5}));
    CHECK(are_close(both[0], embed(weights.arrays, nd::NDArray::from<int>({1, 3}, {7, 3, 9}))));
    CHECK(!are_close(both[0], both[1]));
  });
}

TEST_CASE("generation from a cache and a graph gives the tokens that whole passes do", "[models]") {
  on_each_backend([] {
    skip_without_blas();
    RandomWeights weights;
    for (const std::string table : {"wte", "wpe"})
      weights.add("transformer." + table + ".weight", {kVocabulary, kWidth});
    weights.add_layer("transformer.ln_f", {kWidth});
    for (int i = 0; i < 6; ++i) {
      const std::string layer = "transformer.h." + std::to_string(i);
      for (const char* name : {".ln_1", ".ln_2"}) weights.add_layer(layer + name, {kWidth});
      for (const char* name : {".attn.c_proj", ".mlp.c_fc", ".mlp.c_proj"}) weights.add_layer(layer + name);
      weights.add_layer(layer + ".attn.c_attn", {kWidth, 3 * kWidth});
    }
    weights.arrays.at("transformer.ln_f.bias").fill(0);
    weights.arrays.at("transformer.wpe.weight") *= 10;
    const nd::NDArray prompts = nd::NDArray::from<std::int64_t>({2, 3}, {7, 3, 9, 1, 2, 3});
    const nd::NDArray made = generate(weights.arrays, prompts, 6, {.temperature = 0});
    CHECK(nd::unique_values(made).size() > 2);
    for (std::int64_t i = 0; i < 6; ++i) {
      const nd::NDArray known = nd::concat({prompts, made.slice(nd::all, nd::Range{0, i})}, 1);
      const nd::NDArray logits = Gpt2(weights.arrays, 2, 3 + i).logits(known, nd::arange(3 + i));
      CHECK(ints(logits.argmax(-1)) == ints(made.slice(nd::all, i)));
    }
  });
}

TEST_CASE("a model's program names the file or the weight that it lacks", "[models]") {
  const TemporaryFolder folder;
  const std::string arguments = folder / "" + " in.npy out.npy";
  CHECK(mentions(run_program("example_resnet", arguments).errors, {"model.safetensors"}));
  nd::save_safetensors(folder / "model.safetensors", {{"fc.weight", nd::zeros(1)}});
  const Outcome outcome = run_program("example_resnet", arguments);
  CHECK(outcome.status == 1);
  CHECK(mentions(outcome.errors, {"bn1."}));
}

}  // namespace
}  // namespace tests
