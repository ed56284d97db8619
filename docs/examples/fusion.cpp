// Standardises rows in a fused function, and prints which ops shared each kernel.
#include <iostream>
#include <ndops/ndops.hpp>

namespace nd = ndops;

int main() try {
  const auto standardise = nd::fuse([](const nd::NDArray& x, double epsilon) {
    const nd::NDArray centred = x - x.mean(-1, true);
    return centred * nd::rsqrt(nd::square(centred).mean(-1, true) + epsilon);
  });
  const nd::NDArray x = nd::NDArray::from<float>({2, 2}, {1, 3, 30, 10});
  std::cout << standardise(x, 0) << '\n';

  const nd::NDArray rows = nd::ones({8, 100});
  const nd::TraceScope trace([](const nd::TraceEvent& event) {
    std::cout << event.op;
    for (const std::string_view op : event.fused_ops) std::cout << ' ' << op;
    std::cout << ", ended by " << event.ended_by << '\n';
  });
  standardise(rows, 1e-5);
} catch (const nd::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
