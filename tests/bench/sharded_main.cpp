// usage: mpirun -n PROCESSES ndops_bench_sharded [LOG2_KEYS [OP]]
// Times the sharded ops on uniform float32 keys. With one process, it times the plain ops too, turn about.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ndops/sharded.hpp>

#include "tests/bench/timing.hpp"

namespace nd = ndops;

namespace {

/// From when all the processes are ready until the last has finished.
double milliseconds(const nd::Communicator& world, const std::function<void()>& call) {
  world.together([&] { world.context().synchronize(); });
  const auto start = std::chrono::steady_clock::now();
  call();
  world.together([&] { world.context().synchronize(); });
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

void report(const char* op, const nd::Communicator& world, const std::function<void()>& sharded,
            const std::function<void()>& plain) {
  const std::int64_t before = world.bytes_sent();
  const double first = milliseconds(world, sharded);  // which also fills the memory pool
  const auto sent = static_cast<double>(world.bytes_sent() - before);
  const int wanted = std::clamp(static_cast<int>(500 / first), 3, 101);
  const int repeats = nd::reduce_max({nd::NDArray::from({wanted}), world}).item<int>();
  std::vector<double> times, plain_times;
  for (int i = 0; i < repeats; ++i) {
    times.push_back(milliseconds(world, sharded));
    if (world.size() == 1) plain_times.push_back(milliseconds(world, plain));
  }
  if (world.rank() > 0) return;
  std::printf("%-14s %10.3f ms", op, bench::median(times));
  if (world.size() == 1) std::printf("   plain %10.3f ms\n", bench::median(plain_times));
  else std::printf("   process 0 sent %.0f bytes\n", sent);
}

}  // namespace

int main(int argc, char** argv) try {
  const nd::Communicator world(MPI_COMM_WORLD);
  const nd::ContextScope scope(world.context());
  const std::int64_t length = (std::int64_t{1} << (argc > 1 ? std::stoi(argv[1]) : 24)) / world.size();
  const nd::ShardedArray keys(nd::random_uniform({.shape = {length}, .seed = world.rank()}), world);
  if (world.rank() == 0) {
    std::printf("%s keys, %d processes, %s%s\n", to_string(keys.shape()).c_str(), world.size(),
                to_string(world.context().device()).c_str(), world.uses_nccl() ? ", NCCL" : "");
  }
  const auto time = [&](const char* op, const auto& call) {
    if (argc <= 2 || std::string_view(argv[2]) == op)
      report(op, world, [&] { call(keys); }, [&] { call(keys.local()); });
  };
  time("sort", [](const auto& x) { return nd::sort(x); });
  time("argsort", [](const auto& x) { return nd::argsort(x); });
  time("top_k", [](const auto& x) { return nd::top_k(x, {.k = 100}); });
  time("median", [](const auto& x) { return nd::median(x); });
  time("cumsum", [](const auto& x) { return nd::cumsum(x); });
  time("reduce_sum", [](const auto& x) { return nd::reduce_sum(x); });
  time("argmax", [](const auto& x) { return nd::argmax(x); });
  time("histogram", [](const auto& x) { return nd::histogram(x, {256, 0.0, 1.0}); });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
