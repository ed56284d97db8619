// Embeds sentences, and finds those that are most like the first.
#include "minilm.hpp"

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::cerr << "usage: example_minilm MODEL_FOLDER TOKENS.npy EMBEDDINGS.npy\n";
    return 2;
  }
  const nd::NamedArrays weights = nd::load_safetensors(std::filesystem::path(argv[1]) / "model.safetensors");
  const nd::NDArray embeddings = embed(weights, nd::load_npy(argv[2]));
  nd::save_npy(argv[3], embeddings);

  const auto [cosines, nearest] =
      nd::top_k(nd::matmul(embeddings, embeddings[0]), std::min<std::int64_t>(embeddings.extent(0), 5));
  std::cout << "nearest: " << nearest << "\ncosines: " << cosines << '\n';
} catch (const nd::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
