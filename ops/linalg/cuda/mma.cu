// Products of 16-bit floats that memory bounds, in the layouts that cuBLAS takes slowly: matrices that are not aligned,
// and batches that have more than one stride.
#include "ops/engine/cuda/divisor32.cuh"
#include "ops/engine/cuda/indexing.cuh"
#include "ops/linalg/cuda/alignment.hpp"
#include "ops/linalg/cuda/mma_tiles.cuh"
#include "ops/linalg/cuda/tuning.hpp"
#include "shape/overlap.hpp"

namespace ndops::detail {
namespace {

using namespace multiplying;

constexpr int kTileRows = 64, kNarrowTile = 64, kWideTile = 128;

/// One of the two factors, whose side is the result's rows or its columns.
struct Factor {
  Lines lines;
  /// Whether those run along the depth.
  bool runs_deep;
};

struct TiledProduct {
  Half* c;
  std::int64_t c_pitch;
  Factor a, b;
  int rows, columns, depth;
  /// Tiles are cut evenly, so they may be smaller than the kernel's.
  int tile_rows, tile_columns;
  Divisor32 tiles_across, tiles_down;
  DeviceLoop<3> batches;
};

#if __CUDA_ARCH__ >= 800
constexpr int kTileDepth = 64;

template <int Side>
__device__ __forceinline__ void load_factor(Half* tile, const Factor& factor, std::int64_t offset, int first, int side,
                                            int k, int depth) {
  const Lines& lines = factor.lines;
  if (factor.runs_deep) SharedTile<Side, kTileDepth>{tile}.load(lines, offset + first * lines.pitch + k, side, depth);
  else SharedTile<kTileDepth, Side>{tile}.load(lines, offset + k * lines.pitch + first, depth, side);
}

/// The 16 x 16 elements from `first` along the side and from `k` along the depth.
template <int Side, bool RunsDeep>
__device__ __forceinline__ Fragment fragment_at(Half* tile, int first, int k) {
  const int lane = lane_id();
  if (RunsDeep)
    return load_fragment<false>(SharedTile<Side, kTileDepth>{tile}.at(lane % 16, k + lane / 16 * 8) +
                                first * kTileDepth);
  return load_fragment<true>(SharedTile<kTileDepth, Side>{tile}.at(lane % 8 + lane / 16 * 8, first + lane / 8 % 2 * 8) +
                             k * Side);
}

/// A warp's quarter of a tile of the result.
template <class T, int Columns>
struct WarpSums {
  static constexpr int kDown = kTileRows / 2 / 16, kAcross = Columns / 2 / 16;

  __device__ __forceinline__ static int row(int i) { return warp_id() % 2 * (kTileRows / 2) + i * 16; }
  __device__ __forceinline__ static int column(int j) { return warp_id() / 2 * (Columns / 2) + j * 16; }

  template <bool ARunsDeep, bool BRunsDeep>
  __device__ __forceinline__ void add(Half* a_tile, Half* b_tile) {
#pragma unroll
    for (int k = 0; k < kTileDepth; k += 16) {
      Fragment a[kDown];
#pragma unroll
      for (int i = 0; i < kDown; ++i) a[i] = fragment_at<kTileRows, ARunsDeep>(a_tile, row(i), k);
#pragma unroll
      for (int j = 0; j < kAcross; ++j) {
        const Fragment b = fragment_at<Columns, BRunsDeep>(b_tile, column(j), k);
#pragma unroll
        for (int n = 0; n < 2 * kDown; ++n)
          multiply_add<T>(sums[n / 2][2 * j + n % 2], a[n / 2], b.at[n % 2], b.at[n % 2 + 2]);
      }
    }
  }

  __device__ __forceinline__ void store(const SharedTile<kTileRows, Columns>& tile) const {
#pragma unroll
    for (int j = 0; j < 2 * kAcross; ++j) {
      Half* to = tile.at(lane_id() / 4, column(0) + j * 8) + row(0) * Columns + lane_id() % 4 * 2;
#pragma unroll
      for (int i = 0; i < 2 * kDown; ++i) {
        const float* pair = sums[i / 2][j] + i % 2 * 2;
        *reinterpret_cast<unsigned*>(to + i * 8 * Columns) = rounded_pair<T>(pair[0], pair[1]);
      }
    }
  }

  float sums[kDown][2 * kAcross][4] = {};
};
#endif

// Tiled GEMM on tensor cores, with a block for each tile of the result. It has no pipeline: several blocks share a
// multiprocessor, and some multiply while others wait for memory.
template <class T, int Columns>
__global__ void __launch_bounds__(kMmaThreads, Columns == kNarrowTile ? 6 : 4)
    multiply_tiles([[maybe_unused]] const __grid_constant__ TiledProduct job) {
#if __CUDA_ARCH__ >= 800
  __shared__ alignas(128) Half tiles[(kTileRows + Columns) * kTileDepth];
  Half *a_tile = tiles, *b_tile = tiles + kTileRows * kTileDepth;
  const auto [rest, across] = job.tiles_across.divide(static_cast<int>(blockIdx.x));
  const auto [matrix, down] = job.tiles_down.divide(rest);
  const Offsets<3> at = job.batches(matrix);
  const int row = down * job.tile_rows, rows = min(job.tile_rows, job.rows - row);
  const int column = across * job.tile_columns, columns = min(job.tile_columns, job.columns - column);

  WarpSums<T, Columns> sums;
#pragma unroll 1
  for (int k = 0; k < job.depth; k += kTileDepth) {
    load_factor<Columns>(b_tile, job.b, at[2], column, columns, k, job.depth - k);
    load_factor<kTileRows>(a_tile, job.a, at[1], row, rows, k, job.depth - k);
    finish_copies();
    __syncthreads();
    if (job.a.runs_deep && job.b.runs_deep) sums.template add<true, true>(a_tile, b_tile);
    else if (job.a.runs_deep) sums.template add<true, false>(a_tile, b_tile);
    else if (job.b.runs_deep) sums.template add<false, true>(a_tile, b_tile);
    else sums.template add<false, false>(a_tile, b_tile);
    __syncthreads();
  }
  const SharedTile<kTileRows, Columns> results{tiles};
  sums.store(results);
  __syncthreads();
  results.store(job.c + at[0] + row * job.c_pitch + column, job.c_pitch, rows, columns);
#endif
}

/// The kernel does not split the depth among blocks, so a deep product with few tiles would leave the GPU idle.
bool has_enough_tiles(std::int64_t products, std::int64_t rows, std::int64_t columns, std::int64_t depth) {
  const std::int64_t tiles = products * ceil_div(rows, kTileRows) * ceil_div(columns, kNarrowTile);
  return tiles >= kTilesToFill || depth <= std::max(kShallowDepth, kDepthPerTile * tiles);
}

/// Among unaligned products, cuBLAS has good kernels for a matrix times a vector. It has fair ones for small
/// matrices, and for those that it can read two elements at a time.
bool suits_cublas(const Operand& out, const Operand& a, const Operand& b, std::int64_t products, std::int64_t rows) {
  const std::int64_t columns = out.shape()[-1];
  const auto is_in_pairs = [](const Operand& factor) {
    return has_aligned_starts(factor, 2) && !has_aligned_starts(factor);
  };
  const bool is_by_vector = (columns == 1 && has_aligned_lines(a)) || (rows == 1 && products == 1);
  return is_by_vector || std::max(rows, columns) <= kMaxSmallSide ||
         (is_in_pairs(a) && is_in_pairs(b) && has_aligned_starts(out, 2));
}

std::int64_t elements_of(const Operand& out, const Operand& a, const Operand& b) {
  return out.size() + distinct_matrices(a).size() + distinct_matrices(b).size();
}

int tile_width(std::int64_t columns) { return columns <= kNarrowTile ? kNarrowTile : kWideTile; }

/// Whether padding for cuBLAS costs less than the kernel's multiplications, which include those of part-filled tiles.
bool suits_padding(const Operand& out, const Operand& a, const Operand& b, std::int64_t elements) {
  const std::optional<std::int64_t> copied = elements_to_pad(out, a, b);
  const std::int64_t columns = out.shape()[-1], tiled = out.size() / columns * round_up(columns, tile_width(columns));
  return copied && static_cast<double>(tiled) * static_cast<double>(a.shape()[-1]) >
                       static_cast<double>(kMaxAlignedMmaWork * elements + kComputeBoundWork * *copied);
}

/// Whether this kernel beats cuBLAS, on a batch of products with that many rows.
bool is_quicker(const Operand& out, const Operand& a, const Operand& b, const Loop<3>& batches, std::int64_t rows) {
  const std::int64_t depth = a.shape()[-1];
  if (!has_enough_tiles(batches.size(), rows, out.shape()[-1], depth)) return false;
  const std::int64_t elements = elements_of(out, a, b), calls = gemm_calls(batches);
  const double work_per_element =
      static_cast<double>(out.size()) * static_cast<double>(depth) / static_cast<double>(elements);
  const bool spares_calls = calls > 1 && elements * size_of(out.dtype) / calls < kBytesPerGemm;
  if (is_aligned_product(out, a, b)) return spares_calls && work_per_element < kMaxAlignedMmaWork;
  if (work_per_element >= kComputeBoundWork) return false;
  return spares_calls || !(suits_cublas(out, a, b, batches.size(), rows) || suits_padding(out, a, b, elements));
}

Lines lines_of(const Operand& factor, std::int64_t pitch) {
  const Reach reach = reach_of(factor.layout);
  return {factor.as<Half>(), pitch, has_aligned_starts(factor), reach.lowest, reach.highest};
}

template <class T>
auto* kernel_for(int tile_columns) {
  return tile_columns == kNarrowTile ? multiply_tiles<T, kNarrowTile> : multiply_tiles<T, kWideTile>;
}

/// `factor`, or an aligned copy if it is small. Many tiles then load it without shifting, and without waiting.
Operand loadable(Cuda launch, const Operand& factor, std::int64_t elements) {
  const std::int64_t size = distinct_matrices(factor).size();
  const bool repays =
      elements >= kMinElementsToCopy && size >= kMinCopiedFactor && size <= elements / kElementsPerCopied;
  return repays && !has_aligned_starts(factor) ? with_aligned_starts(launch, factor) : factor;
}

BlasMatrix blas_of(const Operand& matrices) { return as_blas(matrices).value_or(BlasMatrix()); }

void launch_tiles(Cuda launch, const Operand& out, const Operand& a, const Operand& b) {
  const BlasMatrix c = blas_of(out), left = blas_of(a), right = blas_of(b);
  Loop<3> batches = batches_of(out, a, b);
  const std::int64_t rows = stacked_rows(batches, out.shape()[-2], c, left), columns = out.shape()[-1],
                     depth = a.shape()[-1];
  const int width = tile_width(columns);
  const std::int64_t down = ceil_div(rows, kTileRows), across = ceil_div(columns, width),
                     tiles = batches.size() * down * across;
  const auto kernel = out.dtype == DType::float16 ? kernel_for<float16>(width) : kernel_for<bfloat16>(width);
  launch_kernel(launch, kernel, {tiles, kMmaThreads},
                {.c = out.as<Half>(),
                 .c_pitch = c.pitch,
                 .a = {lines_of(a, left.pitch), !left.transposed},
                 .b = {lines_of(b, right.pitch), right.transposed},
                 .rows = static_cast<int>(rows),
                 .columns = static_cast<int>(columns),
                 .depth = static_cast<int>(depth),
                 .tile_rows = static_cast<int>(even_piece(rows, kTileRows, 16)),
                 .tile_columns = static_cast<int>(even_piece(columns, width, 16)),
                 .tiles_across = across,
                 .tiles_down = down,
                 .batches = batches});
}

}  // namespace

bool helpers::multiply_by_mma(Cuda launch, const Operand& out, const Operand& a, const Operand& b) {
  const std::optional<BlasMatrix> c = as_blas(out), left = as_blas(a);
  if (!c || !left || !as_blas(b) || !device_limits().has_mma) return false;
  if (c->transposed)
    return multiply_by_mma(launch, transposed_matrices(out), transposed_matrices(b), transposed_matrices(a));
  const std::int64_t columns = out.shape()[-1], depth = a.shape()[-1];
  // This bounds the rows and the tiles, however the batch is stacked.
  const std::int64_t row_pieces = out.size() / columns * ceil_div(columns, kWideTile);
  Loop<3> batches = batches_of(out, a, b);
  const std::int64_t rows = stacked_rows(batches, out.shape()[-2], *c, *left);
  if (!fits_32_bits(std::max({row_pieces, columns, depth})) || !is_quicker(out, a, b, batches, rows)) return false;
  const std::int64_t elements = elements_of(out, a, b);
  launch_tiles(launch, out, loadable(launch, a, elements), loadable(launch, b, elements));
  return true;
}

}  // namespace ndops::detail
