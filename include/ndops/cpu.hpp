// Settings of the CPU backend, for the whole process.
#pragma once

#include <ndops/api.h>

#include <string>
#include <string_view>

namespace NDOPS_API ndops {

/// The most threads that a CPU op uses. By default that is OpenMP's count, which OMP_NUM_THREADS sets, but no more than
/// the cores that the process may run on. Results do not depend on it. `matmul` leaves threads to its BLAS.
int cpu_threads();
/// 0 restores the default.
void set_cpu_threads(int count);

/// The vector instructions in use, such as "AVX2".
std::string_view cpu_vector_target();

/// The file of the BLAS behind `matmul`, which this loads. Throws DeviceError if there is none.
std::string cpu_blas();

}  // namespace NDOPS_API ndops
