// A helper's first argument is its launch, typed by backend, so that overloading picks the CPU or CUDA version.
#pragma once

#include <ndops/launch.hpp>

namespace ndops {

struct Cpu {
  Launch* launch;
  Launch* operator->() const { return launch; }
};

#ifdef NDOPS_WITH_CUDA
struct Cuda {
  Launch* launch;
  Launch* operator->() const { return launch; }
};
#else
using Cuda = Cpu;  // there is no CUDA context to run it
#endif

}  // namespace ndops
