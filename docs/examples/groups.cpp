// The snippets of docs/groups.md.
#include <iostream>
#include <ndops/ndops.hpp>

namespace nd = ndops;

int main() try {
  const nd::NDArray x = nd::NDArray::from<float>({3, 1, 9, 4, 2}), offsets = nd::NDArray::from<int>({0, 2, 2, 5});
  std::cout << nd::ragged_sort(x, offsets) << '\n';    // [1. 3. 2. 4. 9.]
  std::cout << nd::ragged_scan(x, offsets) << '\n';    // [ 3.  4.  9. 13. 15.]
  std::cout << nd::ragged_reduce(x, offsets) << '\n';  // [ 4.  0. 15.]

  const nd::NDArray ids = nd::NDArray::from<int>({2, 0, 2, 2, 0});
  std::cout << nd::group_reduce(x, ids, {.count = 3, .reduction = nd::Aggregate::max}) << '\n';  // [  2. -inf   9.]
  const auto [order, starts] = nd::group(ids, {.count = 3});
  std::cout << nd::ragged_quantile(x[order], starts, {.q = {0.5}}) << '\n';  // [[1.5 nan 4. ]]

  const nd::NDArray keys = nd::NDArray::from<int>({7, 2}), ages = nd::NDArray::from<int>({31, 50});
  std::cout << nd::take(ages, nd::index_of(keys, ids), {.fill = -1}) << '\n';  // [50 -1 50 50 -1]
} catch (const nd::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
