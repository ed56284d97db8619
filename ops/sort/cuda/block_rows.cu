// Rows that fit one block, by the merge sort of block_merge.cuh.
//
// Keys of up to 32 bits without values are sorted as they are. Other jobs run a least-significant-digit radix sort
// whose every pass is one such merge sort, and then gather their outputs.
#include "ops/engine/cuda/block_merge.cuh"
#include "ops/engine/cuda/occupancy.cuh"
#include "ops/sort/cuda/algorithms.cuh"

namespace ndops::detail::sorting {
namespace {

constexpr int kMaxBlockRowThreads = 1024;

/// A thread moves the elements at this position and every 32 after it, within its warp's 1,024.
__device__ __forceinline__ int first_position() { return warp_id() * kWarpItems + lane_id(); }

/// Calls `f(i, offset)` for those of a thread's elements that lie before `end`, at `offset` from its first.
template <class F>
__device__ __forceinline__ void for_each_before(std::int64_t end, F f) {
  const int room = static_cast<int>(end) - first_position();
#pragma unroll
  for (int i = 0; i < kThreadItems; ++i) {
    if (i * kWarp < room) f(i, i * kWarp);
  }
}

template <class T>
__device__ __forceinline__ T* own_elements(const Rows& rows) {
  return rows.row<T>(blockIdx.x) + first_position();
}

// Keys of up to 32 bits, without values.
template <int Threads, int Blocks>
__global__ void __launch_bounds__(Threads, resident_blocks(Threads, Blocks))
    sort_block_keys(const RowSort job, const KeyCodec<unsigned> codec) {
  unsigned* smem = dynamic_shared<unsigned>();
  ThreadItems items;
  for (unsigned& word : items) word = codec.decode(~0U);
  switch_bytes<unsigned>(job.keys.width, [&]<class T>(T) {
    const T* keys = own_elements<T>(job.keys);
    for_each_before(job.length, [&](int i, int at) { items[i] = keys[at]; });
  });
  for (unsigned& word : items) word = codec.encode(word);
  sort_block(items, smem);
#pragma unroll
  for (int i = 0; i < kThreadItems; ++i) items[i] = codec.decode(smem[first_position() + i * kWarp]);
  switch_bytes<unsigned>(job.keys.width, [&]<class T>(T) {
    T* sorted = own_elements<T>(job.sorted_keys);
    for_each_before(job.length, [&](int i, int at) { sorted[at] = static_cast<T>(items[i]); });
  });
}

/// Replaces the word at each position with the one at `order[position]`. `order` starts at this thread's first.
__device__ __forceinline__ void reorder(ThreadItems& items, unsigned* smem, const std::uint16_t* order) {
#pragma unroll
  for (int i = 0; i < kThreadItems; ++i) smem[first_position() + i * kWarp] = items[i];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kThreadItems; ++i) items[i] = smem[order[i * kWarp]];
  __syncthreads();
}

/// Moves a row into order, up to 32 bits of each element at a time.
__device__ __forceinline__ void permute_row(const RowSort& job, const Rows& to, const Rows& from, unsigned* smem,
                                            const std::uint16_t* order) {
  switch_bytes<std::uint64_t>(from.width, [&]<class T>(T) {
    using Part = std::conditional_t<sizeof(T) == 8, unsigned, T>;
    constexpr int kParts = sizeof(T) == 8 ? 2 : 1;
#pragma unroll 1
    for (int part = 0; part < kParts; ++part) {
      const Part* source = reinterpret_cast<Part*>(own_elements<T>(from)) + part;
      Part* target = reinterpret_cast<Part*>(own_elements<T>(to)) + part;
      ThreadItems items = {};
      for_each_before(job.length, [&](int i, int at) { items[i] = source[at * kParts]; });
      reorder(items, smem, order);
      for_each_before(job.kept, [&](int i, int at) { target[at * kParts] = static_cast<Part>(items[i]); });
    }
  });
}

// Stable, or for 64-bit keys. A word is a digit of a key above its present position, so sorting words is one stable
// pass of a radix sort, with digits of 17 bits or more. The passes build up the order, by which the outputs are
// gathered.
template <class Word>
__global__ void __launch_bounds__(kMaxBlockRowThreads)
    sort_block_stably(const __grid_constant__ RowSort job, const KeyCodec<Word> codec, int position_bits) {
  unsigned* smem = dynamic_shared<unsigned>();
  auto* whole_order = reinterpret_cast<std::uint16_t*>(smem + blockDim.x * kThreadPitch);
  std::uint16_t* order = whole_order + first_position();
  const int lowest_bit = codec.spare_bits();
#pragma unroll 1
  for (int shift = lowest_bit; shift < codec.kWordBits; shift += 32 - position_bits) {
    ThreadItems items;
    switch_key_bytes<Word>(job.keys.width, [&]<class T>(T) {
      constexpr int kUnroll = sizeof(T) == 8 ? kThreadItems / 4 : kThreadItems;
      const T* keys = own_elements<T>(job.keys);
      const int room = static_cast<int>(job.length) - first_position();
#pragma unroll
      for (int first = 0; first < kThreadItems; first += kUnroll) {
        T regs[kUnroll];
#pragma unroll
        for (int i = 0; i < kUnroll; ++i) regs[i] = (first + i) * kWarp < room ? keys[(first + i) * kWarp] : 0;
#pragma unroll
        for (int i = 0; i < kUnroll; ++i) {
          items[first + i] =
              (first + i) * kWarp < room ? static_cast<unsigned>(codec.ordered_key(regs[i]) >> shift) : ~0U;
        }
      }
    });
    if (shift > lowest_bit) reorder(items, smem, order);
#pragma unroll
    for (int i = 0; i < kThreadItems; ++i) items[i] = (items[i] << position_bits) + first_position() + i * kWarp;
    sort_block(items, smem);
#pragma unroll
    for (int i = 0; i < kThreadItems; ++i) {
      items[i] = smem[first_position() + i * kWarp] & ((1U << position_bits) - 1);
      if (shift > lowest_bit) items[i] = whole_order[items[i]];
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kThreadItems; ++i) order[i * kWarp] = static_cast<std::uint16_t>(items[i]);
  }

  if (job.sorted_values && !job.values) {
    const auto store = [&]<class T>(T* positions) {
      for_each_before(job.kept, [&](int, int at) { positions[at] = order[at]; });
    };
    if (job.sorted_values.width == 4) store(own_elements<std::uint32_t>(job.sorted_values));
    else store(own_elements<std::uint64_t>(job.sorted_values));
  }
#pragma unroll 1
  for (int k = kKeys; k <= kValues; ++k) {
    const Rows& from = k == kKeys ? job.keys : job.values;
    const Rows& to = k == kKeys ? job.sorted_keys : job.sorted_values;
    if (from && to) permute_row(job, to, from, smem, order);
  }
}

bool needs_order(const RowSort& job) { return job.sorted_values || job.keys.width == 8; }

int shared_bytes_per_warp(const RowSort& job) { return kWarpSmemWords * 4 + (needs_order(job) ? kWarpItems * 2 : 0); }

}  // namespace

std::int64_t longest_block_row(const RowSort& job) {
  return std::int64_t{kWarpItems} *
         std::min(kMaxBlockRowThreads / kWarp, device_limits().shared_bytes / shared_bytes_per_warp(job));
}

void sort_in_blocks(Cuda launch, const RowSort& job) {
  const auto warps = static_cast<int>(ceil_div(job.length, kWarpItems));
  const Grid grid{job.rows, warps * kWarp, warps * shared_bytes_per_warp(job)};
  if (needs_order(job)) {
    return switch_word(job.dtype, [&]<class Word>(Word) {
      launch_kernel(launch, sort_block_stably<Word>, grid, job,
                    stable_codec<Word>(job.dtype, job.descending, job.sorted_values.data != nullptr),
                    ceil_log2(warps * kWarpItems));
    });
  }
  const bool pairs_up = grid.threads > kMaxBlockRowThreads / 2 && grid.threads <= kPairedThreads;
  launch_kernel(launch, pairs_up ? sort_block_keys<kPairedThreads, 2> : sort_block_keys<kMaxBlockRowThreads, 1>, grid,
                job, {job.dtype, job.descending});
}

}  // namespace ndops::detail::sorting
