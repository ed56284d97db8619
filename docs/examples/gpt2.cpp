// Continues prompts. A temperature of 0 takes the likeliest token each time.
#include "gpt2.hpp"

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 6) {
    std::cerr << "usage: example_gpt2 MODEL_FOLDER PROMPTS.npy TOKENS.npy COUNT TEMPERATURE\n";
    return 2;
  }
  const nd::NamedArrays weights = nd::load_safetensors(std::filesystem::path(argv[1]) / "model.safetensors");
  const nd::NDArray tokens =
      generate(weights, nd::load_npy(argv[2]), std::stoll(argv[4]), {.temperature = std::stod(argv[5]), .top_k = 50});
  nd::save_npy(argv[3], tokens);
  std::cout << tokens << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
