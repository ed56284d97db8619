#include <ndops/error.hpp>

#include "difference.hpp"

namespace nd = ndops;

// A thread for each result.
template <class T>
__global__ void subtract_earlier(T* out, std::int64_t out_step, const T* x, std::int64_t x_step, std::int64_t count,
                                 std::int64_t lag) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) out[i * out_step] = x[(i + lag) * x_step] - x[i * x_step];
}

void difference_on_gpu(nd::Launch& launch, const DifferenceOptions& options) {
  const nd::Operand &x = launch.input(0), &out = launch.output(0);
  const auto run = [&]<class T>(T) {
    subtract_earlier<<<(out.size() + 255) / 256, 256, 0, launch.stream()>>>(
        out.as<T>(), out.layout.stride(0), x.as<T>(), x.layout.stride(0), out.size(), options.lag);
  };
  x.dtype == nd::DType::float32 ? run(float{}) : run(double{});
  if (const cudaError_t status = cudaGetLastError()) throw nd::DeviceError(cudaGetErrorString(status));
}
