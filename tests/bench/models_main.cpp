// Times one of the models in docs/examples, as calls and then as a Graph. models.py drives it.
#include <iostream>

#include "docs/examples/gpt2.hpp"
#include "docs/examples/minilm.hpp"
#include "docs/examples/resnet.hpp"
#include "tests/bench/timing.hpp"

int main(int argc, char** argv) try {
  if (argc != 5) {
    std::cerr << "usage: ndops_bench_models minilm|gpt2|resnet FOLDER BATCHES NEW_TOKENS\n";
    return 2;
  }
  const std::string model = argv[1];
  const std::filesystem::path folder = argv[2];
  const nd::NamedArrays weights = nd::load_safetensors(folder / "model.safetensors");
  const nd::NDArray input = nd::load_npy(folder / "in.npy");
  const std::int64_t new_tokens = std::stoll(argv[4]);

  std::function<nd::NDArray()> run = [&] { return embed(weights, input); };
  if (model == "gpt2") run = [&] { return generate(weights, input, new_tokens, {.temperature = 0}); };
  if (model == "resnet") run = [&input, network = ResNet18(weights)] { return network.logits(input); };
  nd::save_npy(folder / "out.npy", run());
  std::cout << bench::milliseconds([&] { run(); }, std::stoi(argv[3])) << '\n';
  if (model == "gpt2") return 0;  // it has a graph of its own
  nd::Graph graph([&] { return nd::Arrays{run()}; });
  nd::save_npy(folder / "out.npy", graph.replay()[0]);
  std::cout << bench::milliseconds([&] { graph.replay(); }, std::stoi(argv[3])) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
