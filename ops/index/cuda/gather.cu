// Gathers: of aligned rows by packs, of other rows by tiles of the output, and otherwise by elements.
#include <ndops/type_switch.hpp>

#include "ops/engine/cuda/divisor32.cuh"
#include "ops/engine/cuda/indexing.cuh"
#include "ops/index/cuda/tuning.hpp"
#include "ops/index/lookups.hpp"

namespace ndops::detail {
namespace {

using namespace indexing;

/// Whole rows move in these where their alignment allows.
struct alignas(16) Wide {
  std::uint64_t halves[2];
};

template <class T>
inline constexpr int kInFlight = std::same_as<T, Wide> ? 1 : kGathersInFlight;
template <class T>
inline constexpr int kBlockThreads = std::same_as<T, Wide> ? kGatherThreads : kElementGatherThreads;

// A gather. A thread loads the indices of all its elements, and then the elements, so that it waits twice and not twice
// for each.
template <class T>
__global__ void __launch_bounds__(kBlockThreads<T>)
    gather_elements(const __grid_constant__ DeviceLoop<3> loop, std::int64_t size, const Indices indices, T* out,
                    const T* from, std::int64_t stride) {
  const std::int64_t first = std::int64_t{blockIdx.x} * kInFlight<T> * kBlockThreads<T> + threadIdx.x;
  if (first >= size) return;
  std::int64_t targets[kInFlight<T>], starts[kInFlight<T>], positions[kInFlight<T>];
#pragma unroll
  for (int u = 0; u < kInFlight<T>; ++u) {
    const Offsets<3> at = loop(std::min<std::int64_t>(first + u * kBlockThreads<T>, size - 1));
    targets[u] = at[0];
    starts[u] = at[1];
    positions[u] = at[2];
  }
  indices.look_up(positions);
  T elements[kInFlight<T>];
#pragma unroll
  for (int u = 0; u < kInFlight<T>; ++u) elements[u] = positions[u] < 0 ? T{} : from[starts[u] + positions[u] * stride];
#pragma unroll
  for (int u = 0; u < kInFlight<T>; ++u) {
    if (first + u * kBlockThreads<T> < size) out[targets[u]] = elements[u];
  }
}

template <class T>
void gather_as(Cuda launch, const Loop<3>& loop, const Operand& out, const Indexed& from, std::int64_t stride) {
  launch_kernel(launch, gather_elements<T>, {ceil_div(loop.size(), kInFlight<T> * kBlockThreads<T>), kBlockThreads<T>},
                loop, loop.size(), from.indices, out.as<T>(), from.starts.as<T>(), stride);
}

struct RowGather {
  int size;
  Divisor32 length;
  std::int64_t stride;
  Indices indices;
  DeviceLoop<3> rows;
};

// A gather of contiguous rows at any alignment, into a dense output. A block takes a tile of the output.
// 1. It looks up where the tile's rows start. A bad index gives null.
// 2. Each thread loads all its elements, and then stores them.
template <class T>
__global__ void __launch_bounds__(kGatherThreads)
    gather_rows(const __grid_constant__ RowGather plan, T* out, const T* from) {
  constexpr int kTile = kGatherThreads * kRowElementsInFlight;
  __shared__ const T* starts[kTile / (kMinGatheredBytes / sizeof(T)) + 1];
  const int thread = static_cast<int>(threadIdx.x), first = static_cast<int>(blockIdx.x) * kTile;
  const int last = min(first + kTile, plan.size) - 1;
  const int first_row = plan.length.divide(first).quotient, last_row = plan.length.divide(last).quotient;
  for (int row = first_row + thread; row <= last_row; row += kGatherThreads) {
    const Offsets<3> at = plan.rows(row);
    const std::int64_t position = plan.indices.at(at[2]);
    starts[row - first_row] = position >= 0 ? from + at[1] + position * plan.stride : nullptr;
  }
  __syncthreads();

  T elements[kRowElementsInFlight];
#pragma unroll
  for (int u = 0; u < kRowElementsInFlight; ++u) {
    const auto [row, column] = plan.length.divide(min(first + u * kGatherThreads + thread, last));
    const T* start = starts[row - first_row];
    elements[u] = start != nullptr ? __ldg(start + column) : T{};
  }
#pragma unroll
  for (int u = 0; u < kRowElementsInFlight; ++u) {
    if (const int i = first + u * kGatherThreads + thread; i <= last) out[i] = elements[u];
  }
}

template <class T>
void gather_unaligned(Cuda launch, Loop<3> loop, const Operand& out, const Indexed& from) {
  if (loop.rank() == 0 || loop[0].strides != Offsets<3>{1, 1, 0} ||
      loop[0].extent * int{sizeof(T)} < kMinGatheredBytes || !out.layout.is_dense() || !fits_32_bits(out.size())) {
    return gather_as<T>(launch, loop, out, from, from.stride);
  }
  const std::int64_t length = loop.take(0).extent;
  const RowGather plan{static_cast<int>(out.size()), length, from.stride, from.indices, loop};
  launch_kernel(launch, gather_rows<T>, {ceil_div(out.size(), kGatherThreads * kRowElementsInFlight), kGatherThreads},
                plan, out.as<T>(), from.starts.as<T>());
}

}  // namespace

void helpers::gather(Cuda launch, const Operand& out, const Indexed& from) {
  Loop<3> loop = loop_over(out.layout, from.starts.layout, from.index_layout).in_memory_order(0);
  const int per = int{sizeof(Wide)} / size_of(out.dtype);
  const auto aligned = [](const Operand& array) {
    return reinterpret_cast<std::uintptr_t>(array.data) % sizeof(Wide) == 0;
  };
  bool widens = loop.rank() > 0 && loop[0].strides == Offsets<3>{1, 1, 0} &&
                (loop[0].extent | from.stride) % per == 0 && aligned(out) && aligned(from.starts);
  for (int i = 1; i < loop.rank(); ++i) widens &= (loop[i].strides[0] | loop[i].strides[1]) % per == 0;
  if (!widens) {
    return switch_width(out.dtype, [&]<class T>(T) { gather_unaligned<T>(launch, loop, out, from); });
  }
  Loop<3> wide;
  wide.add({loop.take(0).extent / per, {1, 1, 0}});
  for (const auto& [extent, strides] : loop) wide.add({extent, {strides[0] / per, strides[1] / per, strides[2]}});
  gather_as<Wide>(launch, wide, out, from, from.stride / per);
}

void helpers::gather_or_fill(Cuda launch, const Operand& out, const Indexed& from, std::uint64_t fill) {
  indexing::gather_or_fill(launch, out, from, fill);
}

void helpers::flatten_coordinates(Cuda launch, const Operand& out, const Operand& coordinates, const Shape& shape) {
  indexing::flatten_coordinates(launch, out, coordinates, shape);
}

}  // namespace ndops::detail
