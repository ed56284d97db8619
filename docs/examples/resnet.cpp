// Gives the five likeliest of ImageNet's classes for each image.
#include "resnet.hpp"

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::cerr << "usage: example_resnet MODEL_FOLDER PIXELS.npy LOGITS.npy\n";
    return 2;
  }
  const ResNet18 model(nd::load_safetensors(std::filesystem::path(argv[1]) / "model.safetensors"));
  const nd::NDArray logits = model.logits(nd::load_npy(argv[2]));
  nd::save_npy(argv[3], logits);

  const auto [probabilities, classes] = nd::top_k(nd::softmax(logits), 5);
  std::cout << "classes:\n" << classes << "\nprobabilities:\n" << probabilities << '\n';
} catch (const nd::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
