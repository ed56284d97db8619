// boolean_mask by stream compaction through nonzero's bit mask.
//
// A block lists, in shared memory, the set bits of one chunk of the mask. It then has a thread for each pack of the
// output, so stores coalesce at any density. Several blocks share a chunk whose slices are long.
#include "ops/engine/cuda/indexing.cuh"
#include "ops/engine/cuda/occupancy.cuh"
#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/cuda/ptx.cuh"
#include "ops/search/cuda/nonzero_mask.cuh"

namespace ndops::detail {
namespace searching {
namespace {

/// A thread has one word of a chunk.
constexpr int kChunkBits = 32 * kThreads, kChunksPerTile = kTileBits / kChunkBits, kPacksPerBlock = kChunkBits;

/// In packs.
struct SlicePlan {
  std::int64_t pitch, stride;
  Divisor length, blocks_per_chunk;
};

template <class T>
__global__ void __launch_bounds__(kThreads, resident_blocks(kThreads, sizeof(T) <= 4 ? 6 : 4))
    compress_slices(Mask mask, const T* __restrict__ x, const SlicePlan plan, T* __restrict__ out) {
  __shared__ std::uint16_t chosen[kChunkBits];
  const auto [chunk, part] = plan.blocks_per_chunk.divide(blockIdx.x);
  const std::int64_t tile = chunk / kChunksPerTile;
  const std::int64_t before_tile = tile > 0 ? mask.counts[tile - 1] : 0;
  const unsigned* own = reinterpret_cast<const unsigned*>(mask.words) + chunk * kThreads + threadIdx.x;
  unsigned word = *own;
  int counts = __popc(word);  // and in the upper half, those of the tile's earlier chunks
#pragma unroll
  for (int i = 1; i < kChunksPerTile; ++i) counts += i <= chunk % kChunksPerTile ? __popc(own[-i * kThreads]) << 16 : 0;
  const auto [prefix, total] = block_exclusive_sum(counts);

  const std::int64_t first = part * kPacksPerBlock, left = (total & 0xFFFF) * plan.length.value() - first;
  if (left <= 0) return;
  for (int place = prefix & 0xFFFF; word != 0; word &= word - 1)
    chosen[place++] = static_cast<std::uint16_t>(32 * threadIdx.x + __ffs(static_cast<int>(word)) - 1);
  __syncthreads();

  x += (chunk * kChunkBits - mask.skipped) * plan.pitch;
  out += (before_tile + (total >> 16)) * plan.length.value() + first;
  // Warps start on whole cache lines of the output.
  const int start = (static_cast<int>(threadIdx.x) + kThreads - misalignment<kWarp>(out)) % kThreads;
  load_in_batches<kBatch>(
      start, static_cast<int>(std::min<std::int64_t>(left, kPacksPerBlock)), kThreads,
      [&](int i) {
        pin(i);  // or each load of a batch keeps counters of its own, which spill
        const auto [slice, pack] = plan.length.divide(first + i);
        return x[chosen[slice] * plan.pitch + pack * plan.stride];
      },
      [&](T pack, int i) { out[i] = pack; });
}

/// Calls `f` with the widest pack, of at least an element, in which slices can move.
template <int Bytes = kPackBytes, class F>
void switch_pack(const CompressJob& job, const Operand& out, F f) {
  if constexpr (Bytes > 1) {
    const std::int64_t width = size_of(out.dtype);
    const auto addresses = reinterpret_cast<std::intptr_t>(job.slices.data) | reinterpret_cast<std::intptr_t>(out.data);
    const bool fits = job.stride() == 1 && (addresses | job.pitch() * width | job.length() * width) % Bytes == 0;
    if (!fits && Bytes > width) return switch_pack<Bytes / 2>(job, out, f);
  }
  f(PackBits<Bytes>{});
}

}  // namespace
}  // namespace searching

void helpers::compress(Cuda launch, const CompressJob& job) {
  using namespace searching;
  const Mask mask = summed_mask(launch, job.mask);
  const Operand& out = launch->resolve_output(0, job.result_shape(read_back(launch, mask.total())));
  if (out.size() == 0) return;
  switch_pack(job, out, [&]<class T>(T) {
    const std::int64_t per_pack = sizeof(T) / size_of(out.dtype), length = job.length() / per_pack;
    const std::int64_t parts = ceil_div(std::min<std::int64_t>(job.mask.size(), kChunkBits) * length, kPacksPerBlock);
    const std::int64_t chunks = ceil_div(job.mask.size() + mask.skipped, kChunkBits);
    launch_kernel(launch, compress_slices<T>, {chunks * parts, kThreads}, mask, job.slices.as<T>(),
                  {job.pitch() / per_pack, job.stride(), length, parts}, out.as<T>());
  });
}

}  // namespace ndops::detail
