// A tour of sorting, scanning, nonzero, argmax and diagonals: on a small matrix, or on the .npy file that is given.
#include <algorithm>
#include <iostream>
#include <ndops/ndops.hpp>

namespace nd = ndops;

namespace {

void show(const char* title, const nd::NDArray& array) {
  std::cout << '\n' << title << ": " << array.dtype() << ' ' << array.shape() << '\n' << array << '\n';
}

void tour(const nd::NDArray& x) {
  show("x", x);

  show("sort, along the last axis", nd::sort(x));
  show("argsort, down the first, largest first", nd::argsort(x, {.axis = 0, .descending = true}));
  const auto [values, indices] = nd::top_k(x, {.k = std::min<std::int64_t>(2, x.extent(-1))});
  show("top_k values", values);
  show("top_k indices", indices);

  show("cumsum, down the first axis", nd::cumsum(x, {.axis = 0}));
  show("cummax, called by name", nd::execute("cummax", {x}, {{"reverse", true}})[0]);

  show("nonzero", nd::nonzero(x));

  if (x.extent(-1) > 0) show("argmax", nd::argmax(x, {.axes = -1}));
  show("ismax", nd::ismax(x, {.axes = -1}));

  const nd::NDArray diagonal = nd::matrix_diag_part(x);
  show("matrix_diag_part", diagonal);
  show("matrix_set_diag, with that reversed", nd::matrix_set_diag(x, diagonal.flip(-1)));
}

}  // namespace

int main(int argc, char** argv) try {
  nd::NDArray x =
      argc > 1 ? nd::load_npy(argv[1]) : nd::NDArray::from<float>({3, 4}, {3, 0, 2, 9, 0, 7, 8, 1, 5, 4, 0, 6});
  while (x.rank() < 2) x = x.expand_dims(0);

  const nd::Device device = nd::Context::current().device();
  std::cout << "Running on the " << (device.is_cuda() ? "GPU" : "CPU") << " (" << to_string(device) << ").\n";
  tour(x);
} catch (const nd::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
