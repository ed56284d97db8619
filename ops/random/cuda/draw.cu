// The GPU's random arrays.
#include <algorithm>
#include <bit>

#include "ops/engine/cuda/launch.cuh"
#include "ops/engine/staging.hpp"
#include "ops/random/draws.hpp"
#include "ops/random/tuning.hpp"

namespace ndops::detail {
namespace {

using namespace drawing;

/// Given 64-bit products, nvcc would add a zero to each high word, which takes a fifth of the time.
__device__ __forceinline__ Block philox(std::uint64_t position, std::uint64_t counter, std::uint64_t seed) {
  using Word = std::uint32_t;
  Word a = Word(position), b = Word(position >> 32), c = Word(counter), d = Word(counter >> 32);
#pragma unroll
  for (Word round = 0; round < kRounds; ++round) {
    const auto [first_key, second_key] = round_keys(seed, round);
    const Word first_high = __umulhi(kFirstFactor, a), first_low = kFirstFactor * a;
    const Word second_high = __umulhi(kSecondFactor, c), second_low = kSecondFactor * c;
    a = second_high ^ b ^ first_key;
    b = second_low;
    c = first_high ^ d ^ second_key;
    d = first_low;
  }
  return {std::uint64_t{b} << 32 | a, std::uint64_t{d} << 32 | c};
}

// Philox (Salmon, Moraes, Dror and Shaw, 2011), which its multiplications bound. The positions of an aligned tile
// differ only in their low word, so a thread works out the keys, and part of the first rounds, once for all its
// elements.
template <class T, class Distribution>
__global__ void __launch_bounds__(kDrawThreads)
    draw_tiles(T* out, std::int64_t size, int tile, const Draw draw, const Distribution distribution) {
  const std::int64_t first = std::int64_t{blockIdx.x} * tile;
  const auto count = static_cast<unsigned>(std::min<std::int64_t>(size - first, tile));
  const std::uint64_t counter = counter_of(draw);
  out += first;
#pragma unroll 2
  for (unsigned i = threadIdx.x; i < count; i += kDrawThreads)
    out[i] = distribution(philox(first | i, counter, draw.seed));
}

}  // namespace

void helpers::draw(Cuda launch, const Operand& out, const Draw& draw) {
  const Staged result(launch, out, in_c_order(out));
  const std::int64_t size = out.size();
  const auto tile = static_cast<int>(
      std::clamp<std::uint64_t>(std::bit_floor<std::uint64_t>(size / kMinDrawBlocks), kDrawThreads, kMaxDrawTile));
  switch_distribution(out.dtype, draw, [&]<class T, class Distribution>(T, Distribution distribution) {
    launch_kernel(launch, draw_tiles<T, Distribution>, {ceil_div(size, tile), kDrawThreads},
                  result.operand().template as<T>(), size, tile, draw, distribution);
  });
  result.store();
}

}  // namespace ndops::detail
