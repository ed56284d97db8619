#include <iostream>
#include <ndops/ndops.hpp>

namespace nd = ndops;

int main() {
  const nd::NDArray x = nd::random_uniform({.shape = {1 << 20}, .seed = 1});
  const nd::NDArray sorted = nd::execute("sort", {x})[0];
  if (!(sorted[0] == nd::reduce_min(x)).item<bool>()) return 1;
  try {
    nd::top_k(x);
  } catch (const nd::ArgumentError&) {
    for (const std::string& op : nd::list_ops()) std::cout << op << '\n';
  }
}
