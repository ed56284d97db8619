// Rolling reductions as in ../rolling.hpp, but in shared memory, so that each element is read about once.
//
// The outer axis is joined to the windows' axis, which makes a matrix. That is cut into tiles of a few columns, which
// overlap by a window, and the results whose windows would cross a join are dropped. A thread has one chunk of a
// column. The whole chunks in the middle of its windows come from the other threads' totals, by recursive doubling.
#include "ops/engine/cuda/divisor32.cuh"
#include "ops/engine/cuda/warp.cuh"
#include "ops/statistic/helpers.hpp"
#include "ops/statistic/tuning.hpp"

namespace ndops::detail {
namespace {

using namespace statistic;

constexpr int kMaxThreads = 1024;
/// It follows each column of a tile, and puts the elements of a row in different banks.
constexpr int kPadding = 2;

/// A mean that skips nothing needs no count in its State.
struct WholeMean : monoids::FloatSum {
  __device__ __forceinline__ double lower(State sum) const { return sum / window; }

  double window;
};

template <class Monoid>
constexpr int kChunkOf = tile_chunk(sizeof(typename Monoid::State));

struct Tiling {
  const void* x;
  void* out;
  DType dtype, out_dtype;
  /// Of the matrix.
  std::int64_t rows;
  int columns;
  /// The rows between two joins, for positions in the matrix and in one tile.
  Divisor length;
  Divisor32 length32;
  Divisor32 tiles_across;
  /// A tile has 2^column_bits columns, and each has 2^chunk_bits chunks.
  int column_bits, chunk_bits;
  /// A tile makes the results that start in its first `step` rows.
  int window, step;
};

/// A thread's share of moving a tile: in one column, `Chunk` rows at even steps.
template <class Value, int Chunk>
class Mover {
 public:
  __device__ __forceinline__ explicit Mover(const Tiling& job) : job_(job), apart_(1 << job.chunk_bits) {
    const auto [down, across] = job.tiles_across.divide(static_cast<int>(blockIdx.x));
    const int thread = static_cast<int>(threadIdx.x), column = thread & ((1 << job.column_bits) - 1);
    top_ = std::int64_t{down} * job.step;
    row_ = thread >> job.column_bits;
    column_ = (across << job.column_bits) + column;
    rows_left_ = column_ < job.columns ? static_cast<int>(std::min<std::int64_t>(job.rows - top_, INT32_MAX)) : 0;
    in_tile_ = dynamic_shared<Value>() + column * (apart_ * Chunk + kPadding) + row_;
  }

  __device__ __forceinline__ void load() const {
    switch_element<Value>(job_.dtype, [&]<class T>(T) {
      const T* from = static_cast<const T*>(job_.x) + (top_ + row_) * job_.columns + column_;
      const std::int64_t stride = std::int64_t{apart_} * job_.columns;
      T elements[Chunk];
#pragma unroll
      for (int i = 0; i < Chunk; ++i, from += stride) elements[i] = i * apart_ < rows_left_ - row_ ? *from : T{};
#pragma unroll
      for (int i = 0; i < Chunk; ++i) in_tile_[i * apart_] = convert<Value>(elements[i]);
    });
  }

  __device__ __forceinline__ void store() const {
    const Divided<std::int64_t> top = job_.length.divide(top_);
    const int out_length = job_.length32.value() - job_.window + 1, count = min(job_.step, rows_left_) - row_;
    switch_element<Value>(job_.out_dtype, [&]<class T>(T) {
      T* to = static_cast<T*>(job_.out) + top.quotient * out_length * job_.columns + column_;
#pragma unroll
      for (int i = 0; i < Chunk; ++i) {
        const auto [joins, place] = job_.length32.divide(static_cast<int>(top.remainder) + row_ + i * apart_);
        const T result = convert<T>(in_tile_[i * apart_]);
        if (i * apart_ < count && place < out_length)
          to[std::int64_t{joins * out_length + place} * job_.columns] = result;
      }
    });
  }

 private:
  const Tiling& job_;
  /// The tile's first row in the matrix; and this thread's in the tile, and its column in the matrix.
  std::int64_t top_;
  int row_, column_;
  int apart_, rows_left_;
  Value* in_tile_;
};

/// Combines the totals of the `count` threads after this one. `smem` has two States for each thread.
template <class Monoid, class State>
__device__ __forceinline__ State combine_next(const Monoid& monoid, State total, int count, State* smem) {
  const int thread = static_cast<int>(threadIdx.x), threads = static_cast<int>(blockDim.x);
  State result = monoid.identity();
  for (int span = 1, half = 0; span <= count; span *= 2, half = threads - half) {
    smem[half + thread] = total;
    __syncthreads();
    const auto total_from = [&](int distance) { return smem[half + min(thread + distance, threads - 1)]; };
    if ((count & span) != 0) result = monoid.combine(result, total_from(1 + (count & (span - 1))));
    total = monoid.combine(total, total_from(span));
  }
  return result;
}

/// The last thread that has results may read up to a chunk past its column.
template <class Monoid>
__host__ __device__ int tile_size(int threads, int column_bits) {
  return (threads + 1) * kChunkOf<Monoid> + (kPadding << column_bits);
}

// Shared memory holds the tile, and then the threads' totals.
template <class Monoid>
__global__ void __launch_bounds__(kMaxThreads) roll_tiles(const __grid_constant__ Tiling job, const Monoid monoid) {
  using State = typename Monoid::State;
  using Value = typename Monoid::Value;
  constexpr int kChunk = kChunkOf<Monoid>;
  Mover<Value, kChunk>(job).load();
  __syncthreads();

  const int thread = static_cast<int>(threadIdx.x);
  Value* own = dynamic_shared<Value>() + thread * kChunk + (thread >> job.chunk_bits) * kPadding;
  const bool has_results = (thread & ((1 << job.chunk_bits) - 1)) * kChunk < job.step;
  State states[kChunk];
#pragma unroll
  for (int i = 0; i < kChunk; ++i) states[i] = monoid.lift(own[i]);
  if (job.window <= kChunk) {
#pragma unroll
    for (State& state : states) state = monoid.combine(monoid.identity(), state);  // a sum of -0s is +0
    for (int distance = 1; has_results && distance < job.window; ++distance) {
#pragma unroll
      for (int i = 0; i < kChunk; ++i) states[i] = monoid.combine(states[i], monoid.lift(own[distance + i]));
    }
  } else {
#pragma unroll
    for (int i = kChunk - 2; i >= 0; --i) states[i] = monoid.combine(states[i], states[i + 1]);
    const int last = job.window - 1, chunks = last / kChunk;
    Value* totals = dynamic_shared<Value>() + tile_size<Monoid>(static_cast<int>(blockDim.x), job.column_bits);
    State rest = combine_next(monoid, states[0], chunks - 1, reinterpret_cast<State*>(totals));
    if (has_results) {
#pragma unroll 1
      for (int i = chunks * kChunk; i < last; ++i) rest = monoid.combine(rest, monoid.lift(own[i]));
#pragma unroll
      for (int i = 0; i < kChunk; ++i) {
        rest = monoid.combine(rest, monoid.lift(own[last + i]));
        states[i] = monoid.combine(states[i], rest);
      }
    }
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kChunk; ++i) own[i] = monoid.lower(states[i]);
  __syncthreads();
  Mover<Value, kChunk>(job).store();
}

std::int64_t window_of(const Operand& out, const Operand& x) { return x.layout.extent(1) - out.layout.extent(1) + 1; }

template <class Monoid>
bool try_tiles(Cuda launch, const Operand& out, const Operand& x, const Monoid& monoid) {
  const std::int64_t length = x.layout.extent(1), columns = x.layout.extent(2), rows = x.size() / columns;
  const std::int64_t window = window_of(out, x);
  const int column_bits = ceil_log2(std::min<std::int64_t>(columns, kTileColumns));
  const auto height = [&](int threads) { return std::int64_t{threads >> column_bits} * kChunkOf<Monoid>; };
  const auto shared_bytes = [&](int threads) {
    return tile_size<Monoid>(threads, column_bits) * int{sizeof(typename Monoid::Value)} +
           2 * threads * int{sizeof(typename Monoid::State)};
  };
  int threads = kMinTileThreads;
  while (height(threads) < std::min(kWindowsPerTile * window, rows) && threads < kMaxThreads &&
         shared_bytes(2 * threads) <= device_limits().shared_bytes)
    threads *= 2;
  std::int64_t step = height(threads) - window + 1;
  if (step < 1) return false;
  if (columns == 1 && step > kWarp) step -= step % kWarp;  // so that tiles start a whole number of sectors apart
  const std::int64_t across = ceil_div(columns, 1 << column_bits), tiles = across * ceil_div(rows - window + 1, step);
  const bool is_wasteful = 100 * x.size() < kMinPercentOfTiles * tiles * threads * kChunkOf<Monoid>;
  if (is_wasteful && tiles > device_limits().multiprocessors) return false;
  const Tiling job{x.data,
                   out.data,
                   x.dtype,
                   out.dtype,
                   rows,
                   static_cast<int>(columns),
                   length,
                   length,
                   across,
                   column_bits,
                   ceil_log2(threads) - column_bits,
                   static_cast<int>(window),
                   static_cast<int>(step)};
  launch_kernel(launch, roll_tiles<Monoid>, {tiles, threads, shared_bytes(threads)}, job, monoid);
  return true;
}

}  // namespace

bool helpers::roll_in_tiles(Cuda launch, const Operand& out, const Operand& x, const Aggregation& how) {
  if (!fits_32_bits(x.layout.extent(1)) || !fits_32_bits(x.layout.extent(2))) return false;
  if (how.kind == Aggregate::mean && !how.skip_nan)
    return try_tiles(launch, out, x, WholeMean{{{false}}, static_cast<double>(window_of(out, x))});
  bool is_done = false;
  monoids::switch_monoid(how, x.dtype, [&](const auto& monoid) { is_done = try_tiles(launch, out, x, monoid); });
  return is_done;
}

}  // namespace ndops::detail
