// Makes a file of keys, sorts it, and describes it: mpirun -n 3 example_sharded
#include <iostream>
#include <ndops/sharded.hpp>

namespace nd = ndops;

int main() {
  const nd::Communicator world(MPI_COMM_WORLD);
  const nd::ContextScope scope(world.context());  // plain ops run on this process's GPU too
  world.together([&] {
    if (world.rank() == 0) nd::save_npy("keys.npy", nd::random_permutation({.count = 1'000'000, .seed = 1}));
  });

  const nd::ShardedArray keys = nd::load_sharded("keys.npy", world);
  nd::save_sharded("sorted.npy", nd::sort(keys));

  const nd::ShardedArray digits = keys.map([](const nd::NDArray& part) { return part % 10; });
  const nd::NDArray total = nd::reduce_sum(digits), best = nd::top_k(keys, {.k = 3}).values;
  if (world.rank() == 0) std::cout << total << ' ' << best << '\n';  // 4500000 [999999 999998 999997]
}
