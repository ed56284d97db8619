// Principal component regression: a principal component analysis, and then a least-squares fit to the scores.
#include <iomanip>
#include <iostream>
#include <ndops/ndops.hpp>

namespace nd = ndops;

int main() try {
  // Twenty noisy sensors watch three hidden causes, on which a target depends.
  const auto normal = [](const nd::Shape& shape, int seed) {
    return nd::random_normal({.shape = shape, .seed = seed});
  };
  const nd::NDArray causes = normal({1000, 3}, 1);
  const nd::NDArray x = nd::matmul(causes, normal({3, 20}, 2)) + normal({1000, 20}, 3) * 0.1 + 5;
  const nd::NDArray y = nd::matmul(causes, nd::NDArray::from<float>({2, -1, 0.5})) + 7;

  const nd::NDArray centred = x - x.mean(0);
  const auto [u, s, vh] = nd::svd(centred);
  const nd::NDArray components = vh[nd::Range{0, 3}];
  const nd::NDArray scores = nd::matmul(centred, components.transpose());

  const nd::NDArray design = nd::concat({scores, nd::ones_like(y).reshape({-1, 1})}, 1);
  const nd::NDArray weights = nd::lstsq(design, y);

  const nd::NDArray variances = s * s, errors = nd::matmul(design, weights) - y;
  std::cout << std::fixed << std::setprecision(2);
  std::cout << "variance explained: " << (variances[nd::Range{0, 3}].sum() / variances.sum()).item<double>() << '\n';
  std::cout << "intercept: " << weights[3].item<double>() << '\n';
  std::cout << "root-mean-square error: " << nd::sqrt((errors * errors).mean()).item<double>() << '\n';
} catch (const nd::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
