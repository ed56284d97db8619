// Chooses how to run attention, and runs ../block.hpp on the GPU.
#include <ndops/type_switch.hpp>

#include "ops/attention/block.hpp"
#include "ops/attention/cuda/paths.hpp"
#include "ops/attention/tuning.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/cuda/visit.cuh"
#include "ops/engine/cuda/warp.cuh"

namespace ndops::detail {
namespace attending {
namespace {

template <class Registers>
struct ThreadBlock {
  template <class F>
  __device__ __forceinline__ void step(F f) {
    f(static_cast<int>(threadIdx.x), own);
    __syncthreads();
  }

  Registers own;
};

/// A block takes `per_block` tiles, or with `is_wanted` those of them that it marks.
template <class Block, class T>
__global__ void __launch_bounds__(Block::kThreads, 3)
    attend(const __grid_constant__ Problem<T> job, std::int64_t tiles, int per_block, const bool* is_wanted) {
  const std::int64_t first = std::int64_t{blockIdx.x} * per_block;
#pragma unroll 1
  for (std::int64_t tile = first; tile < min(first + per_block, tiles); ++tile) {
    if (is_wanted != nullptr && !is_wanted[tile]) continue;
    ThreadBlock<typename Block::Registers> team;
    Block(job, *dynamic_shared<typename Block::Shared>(), tile).run(team);
  }
}

template <class Block, class T>
void attend_by(Cuda launch, const Problem<T>& job, const bool* is_wanted = nullptr) {
  const std::int64_t tiles = Block::tiles_of(job);
  const int per_block = is_wanted != nullptr ? kCheckedTiles : 1;
  launch_kernel(launch, attend<Block, T>, {ceil_div(tiles, per_block), Block::kThreads, sizeof(typename Block::Shared)},
                job, tiles, per_block, is_wanted);
}

/// A warp reads each tile of the results, or only its last row.
template <class Block, class T>
__global__ void mark_non_finite(const __grid_constant__ Problem<T> job, std::int64_t tiles, Spread spread,
                                bool* is_marked) {
  const std::int64_t number = thread_in_grid() / kWarp;
  if (number >= tiles) return;
  const typename Block::Tile tile(job, number);
  const T* const out = tile.head.out + tile.first_query * job.out.row + tile.first_value;
  const int packs = tile.values / kPerPack<T>;
  float zero = 0;
#pragma unroll 4
  for (int i = (spread == Spread::anywhere ? 0 : tile.queries - 1) * packs + lane_id(); i < tile.queries * packs;
       i += kWarp) {
    const auto [row, pack] = small_divide(i, packs);
    for (const T value : load_aligned<kPerPack<T>>(out + row * job.out.row + pack * kPerPack<T>).at)
      zero += 0 * widen(value);
  }
  const bool found = __any_sync(kWholeWarp, zero != 0);
  if (lane_id() == 0) is_marked[number] = found;
}

struct WriteBias {
  __device__ void operator()(const Offsets<2>& at, std::int64_t /*number*/) const {
    bias[at[0]] = mask[at[1]] != 0 ? 0 : hidden;
  }

  std::uint16_t* bias;
  const std::uint8_t* mask;
  std::uint16_t hidden;
};

}  // namespace

void redo_non_finite_tiles(Cuda launch, const AttentionJob& job, Spread spread) {
  const auto redo = [&]<class T>(T) {
    using Block = WideTiles<T>;
    const Problem<T> problem(job);
    const std::int64_t tiles = Block::tiles_of(problem);
    bool* const is_marked = launch->scratch<bool>(tiles);
    launch_kernel(launch, mark_non_finite<Block, T>, {ceil_div(tiles * kWarp, kVisitThreads), kVisitThreads}, problem,
                  tiles, spread, is_marked);
    attend_by<Block>(launch, problem, is_marked);
  };
  job.q.dtype == DType::float16 ? redo(float16{}) : redo(bfloat16{});
}

void write_bias(Cuda launch, const Operand& bias, const Operand& mask) {
  if (mask.dtype != DType::boolean) return helpers::copy(launch, bias, mask);
  const auto bits = static_cast<std::uint16_t>(helpers::bits_of(hidden<double>(), bias.dtype));
  visit_all(launch, loop_over(bias.layout, mask.layout).merged(),
            WriteBias{bias.as<std::uint16_t>(), mask.as<std::uint8_t>(), bits});
}

}  // namespace attending

void helpers::attention(Cuda launch, const AttentionJob& job) {
  using namespace attending;
  const double products = static_cast<double>(job.q.size() + job.out.size()) * static_cast<double>(job.k.shape()[2]);
  const bool is_small = job.q.shape()[2] <= kMaxDecodedQueries || products <= kMaxDecodedProducts ||
                        (products <= kMaxMmaProducts && suits_mma(job));
  if (is_small && attend_by_decoding(launch, job)) return;
#ifdef NDOPS_WITH_CUDNN
  if (!is_small && attend_by_cudnn(launch, job)) return;
#endif
  switch_floating(job.q.dtype, [&]<class T>(T) {
    const Problem<T> problem(job);
    if constexpr (std::same_as<T, float>) {
      if (problem.value_width <= NarrowTiles<T>::kValues) return attend_by<NarrowTiles<T>>(launch, problem);
    }
    attend_by<WideTiles<T>>(launch, problem);
  });
}

}  // namespace ndops::detail
