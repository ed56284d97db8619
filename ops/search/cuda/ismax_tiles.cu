// ismax in one pass, by a serial argmax of each short slice in shared memory.
//
// 1. A block loads a tile of whole slices.
// 2. A thread clears a slice as it searches it, and then marks the maximum. Each key's low bits hold its position, so
// the
//    search can start anywhere, and `skew` starts neighbouring slices in different banks.
// 3. The block stores the tile.
#include "ops/element/key_codec.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/cuda/axis_tiles.cuh"
#include "ops/search/cuda/ismax_tiles.cuh"

namespace ndops::detail {
namespace axis_tiling {
namespace {

constexpr int kMaxTadLength = 256;

template <class T>
__global__ void __launch_bounds__(kThreads, blocks_per_multiprocessor(sizeof(T)))
    mark_tiles(const __grid_constant__ AxisTiles plan, const KeyCodec<unsigned> codec, int skew, T one, T* out,
               const T* x) {
  T* shared = dynamic_shared<T>();
  const TileGrid::Place place = plan.grid.place(blockIdx.x);
  const Offsets<3> batch = plan.batches(place.batch);
  load_tile(shared, x + batch[kFirstInput] + plan.layouts[kFirstInput].offset(place),
            plan.layouts[kFirstInput].tile(place.extents));
  await_loads();

  const int length = place.extents[kAlong];
#pragma unroll 2
  for (int id = threadIdx.x; id < place.extents[kOuter] * plan.width; id += kThreads) {
    const auto [outer, column] = small_divide(id, plan.width);
    T* slice = shared + outer * plan.rows_per_slice * plan.pitch + column;
    unsigned best = 0;
    int position = skew == 0 ? 0 : small_divide(outer * skew, length).remainder;
#pragma unroll 4
    for (int i = 0; i < length; ++i, position = position + 1 == length ? 0 : position + 1) {
      const unsigned key = codec.encode(std::exchange(slice[position * plan.pitch], 0));
      best = max(best, (sizeof(T) == 1 ? key : codec.tie(key)) + (kMaxTadLength - 1 - position));
    }
    slice[~best % kMaxTadLength * plan.pitch] = one;
  }
  __syncthreads();
  store_tile(out + batch[kOut] + plan.layouts[kOut].offset(place), shared, plan.layouts[kOut].tile(place.extents));
}

}  // namespace
}  // namespace axis_tiling

bool mark_in_tiles(Cuda launch, const Operand& out, const Operand& x, AxisSet axes) {
  using namespace axis_tiling;
  const int size = size_of(x.dtype);
  const Tads in_out = tads_of(out.layout, axes), in_x = tads_of(x.layout, axes);
  const Loop<2> tad = loop_over(in_out.tad, in_x.tad).merged();
  if (size > 2 || size_of(out.dtype) != size || tad.rank() != 1 || tad.size() > kMaxTadLength) return false;

  const auto with_slice_last = [&](const Operand& array, const ShapeInfo& starts, std::int64_t stride) {
    Dims shape = starts.shape(), strides = starts.strides();
    shape.push_back(tad.size());
    strides.push_back(stride);
    return array.view({shape, strides});
  };
  const Operand marks = with_slice_last(out, in_out.starts, tad[0].strides[0]);
  const Operand values = with_slice_last(x, in_x.starts, tad[0].strides[1]);
  const AxisTiles plan = plan_axis_tiles(marks.rank() - 1, marks, values, nullptr, tile_bytes(size, 0));
  if (plan.rows_per_slice == 0 || plan.has_short_runs) return false;

  const bool collide =
      plan.rows_per_slice * plan.pitch * size % 16 == 0 && plan.width * size < 4 * kWarp && plan.rows_per_slice > 8;
  const int skew = collide ? ceil_div(4, plan.pitch * size) : 0;
  const auto run = [&]<class T>(T) {
    launch_kernel(launch, mark_tiles<T>, {plan.count, kThreads, plan.elements * size}, plan, {x.dtype, false}, skew,
                  static_cast<T>(helpers::bits_of(1, out.dtype)), out.as<T>(), x.as<T>());
  };
  if (size == 1) run(std::uint8_t{});
  else run(std::uint16_t{});
  return true;
}

}  // namespace ndops::detail
