// The snippets of docs/guide.md.
#include <iostream>
#include <ndops/ndops.hpp>

namespace nd = ndops;

int main() try {
  const nd::NDArray x = nd::NDArray::from<float>({2, 3}, {3, 1, 2, 9, 7, 8});
  const nd::NDArray steps = nd::arange(3), blank = nd::zeros({2, 3}), sevens = nd::full_like(x, 7);
  const nd::NDArray noise = nd::random_normal({.shape = {2, 3}, .seed = 1});

  const nd::NDArray last_column = x.slice(nd::all, -1);
  last_column.fill(0);
  std::cout << x.reshape({-1}) << '\n';  // [3. 1. 0. 9. 7. 0.]

  const nd::NDArray totals = (x * steps).sum(1), large = x[x > 2];
  const auto [values, indices] = nd::top_k(x, {.k = 1, .axis = 0});
  nd::cumsum(x, {.reverse = true}, {.out = {x}});
  const nd::Arrays sorted = nd::execute("sort", {x}, {{"axis", 0}, {"descending", true}});

  std::cout << totals[1].item<int>() << " of " << totals.to_vector<float>().size() << '\n';  // 7 of 2
  {
    const auto elements = x.write<float>();
    elements(0, 2) = elements(1, 0) + 1;
  }

  try {
    nd::top_k(x, {.k = 4});
  } catch (const nd::Error& error) {
    std::cout << error.what() << '\n';
  }

  const nd::Context own = nd::Context::current().with_new_stream();
  nd::sort(noise, {}, {.context = own});
  const nd::ContextScope scope(own);  // for the rest of this block, operators included

  const nd::TraceScope trace([](const nd::TraceEvent& event) { std::clog << to_string(event) << '\n'; });
  nd::argsort(x + noise);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
