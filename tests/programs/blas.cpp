// Calls BLAS and LAPACK on matrices that are large enough for their threads, and then has a forked child do so.
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>
#include <ndops/ndops.hpp>

namespace {

namespace nd = ndops;

void print_trace() {
  alarm(60);  // a hang ends the process
  const nd::NDArray identity = nd::eye({.rows = 600});
  std::cout << nd::reduce_sum(nd::solve(identity, nd::matmul(identity, identity))).item<float>() << '\n' << std::flush;
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  print_trace();
  if (fork() == 0) {
    print_trace();
    _exit(0);
  }
  int status = 0;
  return wait(&status) < 0 || status != 0 ? 1 : 0;
}
