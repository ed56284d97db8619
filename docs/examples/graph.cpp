// Records a step of sampling as a CUDA graph, and replays it on new logits.
#include <iostream>
#include <ndops/ndops.hpp>

namespace nd = ndops;

int main() try {
  const nd::NDArray logits = nd::NDArray::empty({8, 151936}, nd::DType::bfloat16);
  const nd::NDArray counter = nd::NDArray::scalar(0);
  nd::Graph sample([=] {
    const nd::NDArray draws = nd::random_uniform(counter += 1, {.shape = {8}, .seed = 1});
    return nd::Arrays{nd::sample(logits, draws, {.top_k = 50, .top_p = 0.9})};
  });
  for (int step = 0; step < 3; ++step) {
    logits.assign(nd::random_normal({.shape = logits.shape(), .seed = step}));
    std::cout << sample.replay()[0] << '\n';
  }
} catch (const nd::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
