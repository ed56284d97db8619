// The exact area under the ROC curve, from .npy files of scores and labels.
#include "roc_auc.hpp"

#include <iomanip>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: example_roc_auc SCORES.npy LABELS.npy");
  std::cout << std::setprecision(15) << examples::roc_auc(ndops::load_npy(argv[1]), ndops::load_npy(argv[2])) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
