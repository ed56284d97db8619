// Makes nonzero's bit mask, with a kernel for each of dense, strided and transposed inputs.
#include <ndops/type_switch.hpp>

#include "ops/engine/cuda/indexing.cuh"
#include "ops/engine/cuda/pack.cuh"
#include "ops/scan/helpers.hpp"
#include "ops/search/cuda/nonzero_mask.cuh"

namespace ndops::detail::searching {
namespace {

/// A bit for each element of a pack.
template <class T>
__device__ __forceinline__ unsigned bits_of(const Pack<T>& pack, T magnitude) {
  unsigned bits = 0;
  if constexpr (sizeof(T) == 1) {  // four at a time: carry into each byte's top bit, and gather those by multiplying
    const Words<Pack<T>> words(pack);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const unsigned tops = (((words.at[i] & 0x7F7F7F7FU) + 0x7F7F7F7FU) | words.at[i]) & 0x80808080U;
      bits |= tops * 0x00204081U >> 28 << 4 * i;
    }
  } else {
#pragma unroll
    for (int i = 0; i < kPerPack<T>; ++i) bits |= (pack.at[i] & magnitude) != 0 ? 1U << i : 0;
  }
  return bits;
}

/// Counts a tile, of which this thread has `words`.
__device__ __forceinline__ void count_tile(const Mask& mask, uint4 words) {
  const int total = block_exclusive_sum(count_bits(words)).total;
  if (threadIdx.x == 0) mask.counts[blockIdx.x] = total;
}

__device__ __forceinline__ void store_mask_tile(const Mask& mask, const uint4* shared) {
  __syncthreads();
  mask.words[thread_in_grid()] = shared[threadIdx.x];
  count_tile(mask, shared[threadIdx.x]);
}

// A dense input: a block reads a tile in aligned packs, and neighbouring lanes join their bits into words.
template <class T>
__global__ void __launch_bounds__(kThreads)
    mask_dense(Mask mask, const T* __restrict__ x, std::int64_t size, T magnitude) {
  constexpr int kPer = kPerPack<T>, kLanesPerWord = 32 / kPer;
  __shared__ uint4 shared[kThreads];
  const std::int64_t start = static_cast<std::int64_t>(blockIdx.x) * kTileBits - mask.skipped;
  const auto put = [&](const Pack<T>& pack, int i) {
    unsigned word = bits_of(pack, magnitude) << i % kLanesPerWord * kPer;
#pragma unroll
    for (int d = 1; d < kLanesPerWord; d *= 2) word |= __shfl_xor_sync(kWholeWarp, word, d);
    if (i % kLanesPerWord == 0) reinterpret_cast<unsigned*>(shared)[i / kLanesPerWord] = word;
  };
  if (start >= 0 && start + kTileBits <= size) {
#pragma unroll 1
    for (int first = threadIdx.x; first < kTileBits / kPer; first += kBatch * kThreads) {
      Pack<T> packs[kBatch];
#pragma unroll
      for (int u = 0; u < kBatch; ++u) packs[u] = load_aligned<kPer>(x + start + (first + u * kThreads) * kPer);
#pragma unroll
      for (int u = 0; u < kBatch; ++u) put(packs[u], first + u * kThreads);
    }
  } else {
    shared[threadIdx.x] = {};
    __syncthreads();
    for (int i = threadIdx.x; i < kTileBits / kPer && start + (i - lane_id()) * kPer < size; i += kThreads) {
      const std::int64_t first = start + i * kPer;
      put(first < size ? load_pack<kPer>(x + first, 1, PackSpan::of<kPer>(first, size)) : Pack<T>{}, i);
    }
  }
  store_mask_tile(mask, shared);
}

// A strided input that runs along its last axis: a lane for each element, and a ballot for each word.
template <class T>
__global__ void __launch_bounds__(kThreads) mask_strided(Mask mask, const T* __restrict__ x, std::int64_t size,
                                                         T magnitude, const __grid_constant__ DeviceLoop<1> offsets) {
  __shared__ uint4 shared[kThreads];
  const std::int64_t start = static_cast<std::int64_t>(blockIdx.x) * kTileBits;
#pragma unroll 1
  for (int first = threadIdx.x; first < kTileBits; first += kBatch * kThreads) {
    T regs[kBatch];
#pragma unroll
    for (int u = 0; u < kBatch; ++u) {
      const std::int64_t position = start + first + u * kThreads;
      regs[u] = position < size ? x[offsets(position)[0]] : 0;
    }
#pragma unroll
    for (int u = 0; u < kBatch; ++u) {
      const unsigned word = __ballot_sync(kWholeWarp, (regs[u] & magnitude) != 0);
      if (lane_id() == 0) reinterpret_cast<unsigned*>(shared)[(first + u * kThreads) / 32] = word;
    }
  }
  store_mask_tile(mask, shared);
}

struct TransposedPlan {
  LoopAxis<2> last;
  std::int64_t words;
  Divisor rows;
  /// In the input, and in the mask.
  DeviceLoop<2> row_starts;
};

// An input that runs along another axis: threads lie along that, and each gathers 32 elements of the last axis. Its
// bits may straddle two words, which it shares with others, so the mask starts clear.
template <class T>
__global__ void __launch_bounds__(kThreads) mask_transposed(unsigned* words, const T* __restrict__ x, T magnitude,
                                                            const __grid_constant__ TransposedPlan plan) {
  if (thread_in_grid() >= plan.words) return;
  const auto [piece, row] = plan.rows.divide(thread_in_grid());
  const auto [offset, position] = plan.row_starts(row);
  const int count = static_cast<int>(std::min<std::int64_t>(plan.last.extent - piece * 32, 32));
  x += offset + piece * 32 * plan.last.strides[0];
  unsigned bits = 0;
#pragma unroll
  for (int i = 0; i < 32; ++i, x += plan.last.strides[0]) bits |= i < count && (*x & magnitude) != 0 ? 1U << i : 0;
  const std::uint64_t shifted = std::uint64_t{bits} << position % 32;
  words += position / 32 + piece;
  if (static_cast<unsigned>(shifted) != 0) atomicOr(words, static_cast<unsigned>(shifted));
  if (shifted >> 32 != 0) atomicOr(words + 1, static_cast<unsigned>(shifted >> 32));
}

__global__ void __launch_bounds__(kThreads) count_tiles(Mask mask) { count_tile(mask, mask.words[thread_in_grid()]); }

/// Its counts are not yet summed.
Mask mask_of_nonzeros(Cuda launch, const Operand& array) {
  return switch_width(array.dtype, [&]<class T>(T) {
    const T* x = array.as<T>();
    const auto magnitude = static_cast<T>(magnitude_bits(array.dtype));
    const Loop<1> elements = loop_over(array.layout).merged();
    const bool dense = array.layout.is_dense();
    const bool transposed = !dense && elements.fastest(0) > 0;

    Mask mask{};
    mask.skipped = dense ? misalignment<kPerPack<T>>(x) : 0;
    mask.tiles = std::max<std::int64_t>(ceil_div(array.size() + mask.skipped, kTileBits), 1);
    mask.counts = launch->scratch<std::int64_t>(mask.tiles);
    mask.words = transposed ? zeroed_scratch<uint4>(launch, mask.tiles * kThreads)
                            : launch->scratch<uint4>(mask.tiles * kThreads);
    const Grid grid{mask.tiles, kThreads};
    if (dense || array.size() == 0) {
      launch_kernel(launch, mask_dense<T>, grid, mask, x, array.size(), magnitude);
    } else if (!transposed) {
      launch_kernel(launch, mask_strided<T>, grid, mask, x, array.size(), magnitude, elements);
    } else {
      Loop<2> rows = loop_over(array.layout, ShapeInfo(array.shape())).merged();
      const LoopAxis<2> last = rows.take(0);
      const TransposedPlan plan{last, ceil_div(last.extent, 32) * rows.size(), rows.size(), rows.in_memory_order(0)};
      launch_kernel(launch, mask_transposed<T>, {ceil_div(plan.words, kThreads), kThreads},
                    reinterpret_cast<unsigned*>(mask.words), x, magnitude, plan);
      launch_kernel(launch, count_tiles, grid, mask);
    }
    return mask;
  });
}

}  // namespace

Mask summed_mask(Cuda launch, const Operand& array) {
  const Mask mask = mask_of_nonzeros(launch, array);
  const Operand counts{{DType::int64, ShapeInfo({mask.tiles})}, mask.counts};
  if (mask.tiles > 1) helpers::running_sums(launch, counts, counts);
  return mask;
}

}  // namespace ndops::detail::searching
