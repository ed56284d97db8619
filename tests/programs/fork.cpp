// Forks before and after its first op, and has each child run ops.
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>
#include <ndops/ndops.hpp>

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

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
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
