#include <ndops/type_switch.hpp>

#include "src/array/convert.hpp"
#include "tests/bench/kernels.hpp"

namespace bench {
namespace {

namespace nd = ndops;

__device__ std::uint64_t scrambled(std::uint64_t word) {
  for (int round = 0; round < 3; ++round) word = (word ^ word >> 29) * 0xA24BAED4963EE407;
  return word ^ word >> 32;
}

template <class T>
__device__ T draw(std::uint64_t bits, Distribution distribution, float density) {
  const std::uint64_t more = scrambled(bits);
  const float uniform = (static_cast<float>(more >> 40) + 1) * 0x1p-24F;
  // The low bits of a float64 are random too.
  const double normal =
      sqrtf(-2 * logf(uniform)) * cospif(static_cast<unsigned>(bits) * 0x1p-31F) * (1 + (bits >> 32) * 0x1p-56);
  const auto chance = static_cast<float>(more % 65536) / 65536;
  switch (distribution) {
    case Distribution::equal: return nd::detail::convert<T>(1);
    case Distribution::few: return nd::detail::convert<T>(static_cast<int>(bits % 8) - 3);
    case Distribution::sparse: return nd::detail::convert<T>(chance < density);
    case Distribution::near_one: return nd::detail::convert<T>(1 + 1e-4 * normal);
    case Distribution::narrow:
      return nd::Floating<T> ? nd::detail::convert<T>(1 + bits % 4096 * 0x1p-23) : nd::detail::convert<T>(bits % 4096);
    case Distribution::masked:
      if (chance < 0.99F) return nd::detail::convert<T>(-INFINITY);
      break;
    case Distribution::nans:
      if (chance < 0.5F) return nd::detail::convert<T>(copysign(double{NAN}, normal));
      break;
    default: break;
  }
  return nd::Floating<T> ? nd::detail::convert<T>(normal) : nd::detail::convert<T>(bits);
}

template <class T>
__global__ void fill(T* out, std::int64_t size, Distribution distribution, float density, std::uint64_t seed) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < size) out[i] = draw<T>(scrambled(seed + i), distribution, density);
}

__global__ void do_nothing() {}

}  // namespace

void fill_randomly(const nd::NDArray& array, Distribution distribution, double density, std::uint64_t seed) {
  constexpr int kThreads = 256;
  const nd::Context& gpu = nd::Context::current();
  nd::switch_dtype(array.dtype(), [&]<class T>(T) {
    fill<<<array.size() / kThreads + 1, kThreads, 0, gpu.stream()>>>(array.write<T>(gpu).data(), array.size(),
                                                                     distribution, static_cast<float>(density), seed);
  });
}

void launch_empty_kernel(nd::StreamHandle stream) { do_nothing<<<1, 1, 0, stream>>>(); }

}  // namespace bench
