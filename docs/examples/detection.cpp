// A detector's post-processing, on random boxes and scores.
#include "detection.hpp"

#include <iostream>

namespace nd = ndops;

int main() try {
  const nd::NDArray corners = nd::random_uniform({.shape = {8400, 2}, .seed = 1, .high = 600});
  const nd::NDArray sizes = nd::random_uniform({.shape = {8400, 2}, .seed = 2, .low = 20, .high = 120});
  const nd::NDArray scores = nd::sigmoid(nd::random_normal({.shape = {8400, 80}, .seed = 3, .mean = -8, .stdev = 2}));

  const examples::Detections found = examples::detect(nd::concat({corners, corners + sizes}, {.axis = 1}), scores);
  std::cout << found.scores.size() << " detections; the best is of class " << found.classes[0] << ", at "
            << found.boxes[0] << '\n';
} catch (const nd::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
