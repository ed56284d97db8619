// nonzero by stream compaction through a bit mask.
//
// 1. Read the input once, into a mask with a count for each tile (nonzero_mask.cu), and scan the counts.
// 2. Expand each tile's set bits to coordinates.
#include "ops/engine/cuda/indexing.cuh"
#include "ops/engine/cuda/pack.cuh"
#include "ops/search/cuda/nonzero_mask.cuh"

namespace ndops::detail {
namespace searching {
namespace {

struct Coordinates {
  std::int64_t capacity, row_stride, axis_stride;
  int rank;
  /// Whether the rows are adjacent in memory, with several coordinates in each.
  bool interleaved;
  /// Whether, besides, they are aligned pairs, which one store writes.
  bool pairs;
  Divisor extents[kMaxRank];

  /// Writes the coordinates of a C-order position, `stride` apart.
  template <class Index, class Stride>
  __device__ __forceinline__ void write(Index* to, Stride stride, std::int64_t position) const {
#pragma unroll 1
    for (int axis = rank - 1; axis > 0; --axis) {
      const auto [outer, coordinate] = extents[axis].divide(position);
      to[axis * stride] = static_cast<Index>(coordinate);
      position = outer;
    }
    *to = static_cast<Index>(position);
  }
};

/// The place of the tile's set bit number `n`. `before` counts the set bits before each word.
__device__ __forceinline__ int nth_set_bit(const unsigned* words, const int* before, int n) {
  int index = 0;
#pragma unroll
  for (int step = kTileWords / 2; step > 0; step /= 2) index += before[index + step] <= n ? step : 0;
  const unsigned word = words[index];
  n -= before[index];
  int bit = 0;
#pragma unroll
  for (int step = 16; step > 0; step /= 2) {
    if (const int low = __popc(word >> bit & ((1U << step) - 1)); low <= n) {
      n -= low;
      bit += step;
    }
  }
  return index * 32 + bit;
}

// A thread for each row of the output searches its tile for its bit, so stores coalesce at any density. Interleaved
// coordinates pass through shared memory, for the same reason.
template <class Index>
__global__ void __launch_bounds__(kThreads)
    expand_mask(Mask mask, const __grid_constant__ Coordinates plan, Index* out) {
  __shared__ uint4 words[kThreads];
  __shared__ int4 before[kThreads];
  const std::int64_t tile = mask.tiles - 1 - blockIdx.x;  // the end of the mask is still in L2
  const std::int64_t start = tile > 0 ? mask.counts[tile - 1] : 0;
  const auto rows = static_cast<int>(std::min(mask.counts[tile], std::max(plan.capacity, start)) - start);
  if (rows <= 0) return;
  const uint4 own = mask.words[tile * kThreads + threadIdx.x];
  const int a = block_exclusive_sum(count_bits(own)).prefix, b = a + __popc(own.x), c = b + __popc(own.y);
  words[threadIdx.x] = own;
  before[threadIdx.x] = {a, b, c, c + __popc(own.z)};
  __syncthreads();

  Index* staged = dynamic_shared<Index>() + warp_id() * kWarp * plan.rank;
  out += start * plan.row_stride;
  // Warps start on whole cache lines of the output.
  for (int first = warp_id() * kWarp - static_cast<int>(start % kWarp); first < rows; first += kThreads) {
    if (const int row = first + lane_id(); row >= 0 && row < rows) {
      const int bit = nth_set_bit(reinterpret_cast<unsigned*>(words), reinterpret_cast<int*>(before), row);
      const std::int64_t position = tile * kTileBits - mask.skipped + bit;
      if (plan.pairs) {
        const auto [outer, inner] = plan.extents[1].divide(position);
        store_aligned(out + 2 * row, Pack<Index, 2>{static_cast<Index>(outer), static_cast<Index>(inner)});
      } else if (plan.interleaved) {
        plan.write(staged + lane_id() * plan.rank, 1, position);
      } else {
        plan.write(out + row * plan.row_stride, plan.axis_stride, position);
      }
    }
    if (!plan.interleaved || plan.pairs) continue;
    __syncwarp();
    const int end = min(rows - first, kWarp) * plan.rank;
#pragma unroll 1
    for (int i = max(-first, 0) * plan.rank + lane_id(); i < end; i += kWarp) out[first * plan.rank + i] = staged[i];
    __syncwarp();
  }
}

// Writes the count, and -1 in the rows past it.
template <class Index>
__global__ void __launch_bounds__(kThreads)
    pad_coordinates(const std::int64_t* found, const __grid_constant__ Coordinates plan, Index* out,
                    std::int64_t* count) {
  const std::int64_t row = thread_in_grid();
  if (row == 0) *count = *found;
  if (row < *found || row >= plan.capacity) return;
  for (int axis = 0; axis < plan.rank; ++axis) out[row * plan.row_stride + axis * plan.axis_stride] = -1;
}

Coordinates plan_coordinates(const NonzeroJob& job, const Operand& coordinates) {
  const ShapeInfo& out = coordinates.layout;
  const int rows = job.row_order ? 0 : 1;
  Coordinates plan{out.extent(rows), out.stride(rows), out.stride(1 - rows), job.x.rank(), false, false, {}};
  plan.interleaved = plan.rank > 1 && plan.row_stride == plan.rank && plan.axis_stride == 1;
  const bool aligned = reinterpret_cast<std::uintptr_t>(coordinates.data) % (2 * size_of(coordinates.dtype)) == 0;
  plan.pairs = plan.interleaved && plan.rank == 2 && aligned;
  for (int axis = 0; axis < plan.rank; ++axis) plan.extents[axis] = std::max<std::int64_t>(job.x.shape()[axis], 1);
  return plan;
}

}  // namespace
}  // namespace searching

void helpers::nonzero(Cuda launch, const NonzeroJob& job) {
  using namespace searching;
  const Mask mask = summed_mask(launch, job.x);
  const std::int64_t* found = mask.total();
  const Operand& out = job.count != nullptr
                           ? launch->output(0)
                           : launch->resolve_output(0, job.coordinates_shape(read_back(launch, found)));

  const Coordinates plan = plan_coordinates(job, out);
  const auto write = [&]<class Index>(Index* coordinates) {
    const int staged_bytes = plan.interleaved ? kThreads * plan.rank * int{sizeof(Index)} : 0;
    if (out.size() > 0)
      launch_kernel(launch, expand_mask<Index>, {mask.tiles, kThreads, staged_bytes}, mask, plan, coordinates);
    if (job.count == nullptr) return;
    const std::int64_t blocks = out.size() > 0 ? ceil_div(plan.capacity, kThreads) : 1;
    launch_kernel(launch, pad_coordinates<Index>, {blocks, kThreads}, found, plan, coordinates,
                  job.count->as<std::int64_t>());
  };
  if (out.dtype == DType::int32) write(out.as<std::int32_t>());
  else write(out.as<std::int64_t>());
}

}  // namespace ndops::detail
