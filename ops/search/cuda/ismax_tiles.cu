#include "ops/common/key_codec.hpp"
#include "ops/copy/helpers.hpp"
#include "ops/scan/cuda/plan.cuh"
#include "ops/search/cuda/ismax_tiles.cuh"

namespace ndops {
namespace {

using namespace scanning;

constexpr int kLongestTad = 256;

// A block loads a tile of whole lanes, as a scan does. A thread clears a lane as it searches it, and then marks it. A
// key's low bits hold its position, so the search can start anywhere: `stagger` keeps lanes out of each other's banks.
template <class T>
__global__ void __launch_bounds__(kThreads, blocks_per_multiprocessor(sizeof(T)))
    mark_tiles(const __grid_constant__ Plan plan, const KeyCodec<unsigned> codec, int stagger, T one, T* out,
               const T* x) {
  T* shared = dynamic_shared<T>();
  const BoxGrid::Place place = plan.grid.place(blockIdx.x);
  const Offsets<3> batch = plan.batches(place.batch);
  load_box(shared, x + batch[kValues] + plan.layouts[kValues].offset(place), plan.layouts[kValues].box(place.extents));
  await_loads();

  const int length = place.extents[kLane];
#pragma unroll 2
  for (int id = threadIdx.x; id < place.extents[kOuter] * plan.width; id += kThreads) {
    const auto [outer, column] = small_divide(id, plan.width);
    T* lane = shared + outer * plan.period * plan.pitch + column;
    unsigned best = 0;
    int position = stagger == 0 ? 0 : small_divide(outer * stagger, length).remainder;
#pragma unroll 4
    for (int i = 0; i < length; ++i, position = position + 1 == length ? 0 : position + 1) {
      const unsigned key = codec.encode(std::exchange(lane[position * plan.pitch], 0));
      best = max(best, (sizeof(T) == 1 ? key : codec.tie(key)) + (kLongestTad - 1 - position));
    }
    lane[~best % kLongestTad * plan.pitch] = one;
  }
  __syncthreads();
  store_box(out + batch[kOut] + plan.layouts[kOut].offset(place), shared, plan.layouts[kOut].box(place.extents));
}

}  // namespace

bool mark_in_tiles(Cuda on, const Operand& out, const Operand& x, AxisSet axes) {
  const int size = size_of(x.dtype);
  const Tads in_out = tads_of(out.layout, axes), in_x = tads_of(x.layout, axes);
  const Loop<2> tad = loop_over(in_out.tad, in_x.tad).merged();
  if (size > 2 || size_of(out.dtype) != size || tad.rank() != 1 || tad.size() > kLongestTad) return false;

  const auto with_lane_last = [&](const Operand& array, const ShapeInfo& starts, std::int64_t stride) {
    Dims shape = starts.shape(), strides = starts.strides();
    shape.push_back(tad.size());
    strides.push_back(stride);
    return array.view({shape, strides});
  };
  const Operand marks = with_lane_last(out, in_out.starts, tad[0].strides[0]);
  const Operand values = with_lane_last(x, in_x.starts, tad[0].strides[1]);
  const Plan plan = make_plan({ScanKind::maximum, marks.rank() - 1, false, false, marks, values, values}, 8);
  if (plan.period == 0 || plan.scattered) return false;

  const bool collide = plan.period * plan.pitch * size % 16 == 0 && plan.width * size < 4 * kWarp && plan.period > 8;
  const int stagger = collide ? ceil_div(4, plan.pitch * size) : 0;
  const auto run = [&]<class T>(T) {
    launch(on, mark_tiles<T>, {plan.tiles, kThreads, plan.elements * size}, plan, {x.dtype, false}, stagger,
           static_cast<T>(helpers::bits_of(1, out.dtype)), out.as<T>(), x.as<T>());
  };
  if (size == 1) run(std::uint8_t{});
  else run(std::uint16_t{});
  return true;
}

}  // namespace ndops
