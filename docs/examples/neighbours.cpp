// The graph of exact nearest neighbours: of the points in a .npy file, or of random ones.
#include "neighbours.hpp"

#include <iostream>

namespace nd = ndops;

int main(int argc, char** argv) try {
  const nd::NDArray points = argc > 1 ? nd::load_npy(argv[1]) : nd::random_normal({.shape = {2000, 16}, .seed = 1});
  const auto [row_starts, columns, distances] =
      examples::nearest_neighbours(points, argc > 2 ? std::stoll(argv[2]) : 5);
  std::cout << "row starts: " << row_starts << "\ncolumns: " << columns << "\ndistances: " << distances << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
