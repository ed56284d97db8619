// Top-k and top-p sampling of a language model's next tokens, from random logits of which the first half is masked.
#include <cmath>
#include <iostream>
#include <ndops/ndops.hpp>

namespace nd = ndops;

int main() try {
  constexpr std::int64_t kBatch = 8, kVocabulary = 151936;
  const nd::NDArray logits =
      nd::random_normal({.shape = {kBatch, kVocabulary}, .seed = 1, .stdev = 3, .dtype = nd::DType::bfloat16});
  logits.slice(nd::all, nd::Range{.stop = kVocabulary / 2}).fill(-INFINITY);

  const nd::NDArray draws = nd::random_uniform({.shape = {kBatch}, .seed = 2});
  std::cout << "tokens: " << nd::sample(logits, draws, {.top_k = 50, .top_p = 0.9}) << '\n';
} catch (const nd::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
