// Forks before and after its first op, and has each child run ops.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <iostream>
#include <ndops/ndops.hpp>
#include <thread>

namespace {

namespace nd = ndops;

void report(const char* what, const std::function<nd::NDArray()>& make) {
  try {
    std::cout << what << ": " << to_string(make()) << '\n';
  } catch (const nd::DeviceError& error) {
    std::cout << error.what() << '\n';
  }
}

/// Ends the process unless the child exits cleanly, and soon.
void in_a_child(const std::function<void()>& work) {
  std::cout.flush();
  if (fork() == 0) {
    alarm(60);
    work();
    std::exit(0);  // NOLINT(concurrency-mt-unsafe)
  }
  int status = 0;
  if (wait(&status) < 0 || status != 0) std::abort();
}

/// Another thread takes the array's lock all the time.
void fork_beside_a_busy_thread() {
  const nd::ContextScope scope(nd::Context::cpu());
  const nd::NDArray x = nd::NDArray::from<int>({2, 1});
  std::atomic<bool> stop = false;
  const std::jthread busy([&] {
    while (!stop) x.read<int>();
  });
  for (int i = 0; i < 3; ++i) in_a_child([&] { _exit(x[0].item<int>() == 2 ? 0 : 1); });
  stop = true;
}

int per_thread = 0;
#pragma omp threadprivate(per_thread)

/// The program's own team keeps its data, and the child's ops get threads all the same.
void fork_with_a_team() {
  int kept = 0;
#pragma omp parallel num_threads(2)
  per_thread = 1;
  const nd::ContextScope scope(nd::Context::cpu());
  in_a_child([] {
    nd::set_cpu_threads(2);
    for (int i = 0; i < 2; ++i) report("threaded child", [] { return nd::reduce_sum(nd::ones({.shape = {1 << 20}})); });
  });
#pragma omp parallel num_threads(2) reduction(+ : kept)
  kept += per_thread;
  if (kept != 2) std::abort();
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  // Each time in a process that has not yet used the library, so that the lock may be in the making.
  for (int i = 0; i < 100; ++i) in_a_child(fork_beside_a_busy_thread);
  fork_with_a_team();

  nd::NDArray x = nd::NDArray::from<int>({2, 1});
  in_a_child([&] { report("early child", [&] { return nd::sort(x); }); });

  nd::NDArray sorted = nd::sort(x);
  in_a_child([&] {
    report("late child", [&] { return nd::sort(x); });
    report("inherited", [&] { return sorted; });
    report("on the CPU", [&] { return nd::sort(x, {}, {.out = {x}, .context = nd::Context::cpu()}); });
    sorted = x = nd::NDArray();
  });
  report("parent", [&] { return nd::cumsum(sorted); });
}
