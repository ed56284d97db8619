// A helper's first argument is its launch, typed by backend, so that overloading picks the CPU or CUDA version.
#pragma once

#include <ndops/launch.hpp>

namespace ndops::detail {

/// A pointer to a Launch.
template <class BackendTag>
struct LaunchOn {
  Launch* pointer;
  Launch* operator->() const { return pointer; }
  Launch& operator*() const { return *pointer; }
};

using Cpu = LaunchOn<struct CpuTag>;
#ifdef NDOPS_WITH_CUDA
using Cuda = LaunchOn<struct CudaTag>;
#else
using Cuda = Cpu;  // there is no CUDA context to run it
#endif

}  // namespace ndops::detail
