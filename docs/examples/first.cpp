#include <iostream>
#include <ndops/ndops.hpp>

namespace nd = ndops;

int main() {
  const nd::NDArray x = nd::NDArray::from<float>({2, 3}, {3, 1, 2, 9, 7, 8});
  const auto [values, indices] = nd::top_k(x * 2 + 1, {.k = 2});                      // a typed call
  const nd::NDArray sums = nd::execute("cumsum", {x.transpose()}, {{"axis", 0}})[0];  // a call by name
  nd::sort(x, {.descending = true}, {.out = {x}});                                    // in place
  std::cout << indices << '\n' << sums << '\n' << x << '\n';
}
