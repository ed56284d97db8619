// Has arrays alive, and runs ops, before main, as threads end, and after main.
#include <cstdio>
#include <ndops/ndops.hpp>
#include <thread>

namespace {

namespace nd = ndops;

/// Large enough for the pool and the threads to take part.
nd::NDArray sorted() { return nd::sort(nd::arange({.stop = 1 << 18}).flip()); }

struct Reporter {
  ~Reporter() {  // NOLINT(bugprone-exception-escape): that would fail the test
    try {
      std::printf("%s %d\n", when, nd::execute("cumsum", {array + sorted()})[0][2].item<int>());
    } catch (const nd::DeviceError& error) {
      std::printf("%s %s\n", when, error.what());
    }
  }
  const char* when;
  nd::NDArray array = nd::NDArray::scalar(0);
};

// The first is made before any op has run, so it is destroyed after whatever the ops set up, CUDA included.
Reporter early{"early"};
const Reporter late{"late", sorted()};
thread_local Reporter per_thread{"thread"};

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  early.array = per_thread.array = sorted();
  std::thread([] { per_thread.array = sorted(); }).join();
}
