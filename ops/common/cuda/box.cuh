// Moves a three-dimensional box of elements between global and shared memory, whatever its layout in each.
//
// Threads spread over the box in global memory's order, so that their accesses coalesce. Each then walks along one
// axis, which costs two additions an element. Where both layouts allow, an element is 16 bytes.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "ops/common/cuda/indexing.cuh"
#include "ops/common/cuda/pack.cuh"
#include "ops/common/cuda/warp.cuh"

namespace ndops {

using BoxExtents = std::array<int, 3>;

/// Cuts a three-dimensional array into boxes, numbered with its first axis fastest.
struct BoxGrid {
  std::array<std::int64_t, 3> whole;
  BoxExtents box;
  std::array<Divisor, 3> counts;

  BoxGrid() = default;
  BoxGrid(std::array<std::int64_t, 3> whole_extents, BoxExtents box_extents) : whole(whole_extents), box(box_extents) {
    for (int i = 0; i < 3; ++i) counts[i] = ceil_div(whole[i], box[i]);
  }
  std::int64_t boxes() const { return counts[0].value() * counts[1].value() * counts[2].value(); }

  struct Place {
    /// Which box along each axis, its extents once cut to the array, and which array of a batch.
    std::array<std::int64_t, 3> index;
    BoxExtents extents;
    std::int64_t batch;
  };
  __device__ __forceinline__ Place place(std::int64_t id) const {
    Place place;
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      const auto [outer, index] = counts[i].divide(id);
      place.index[i] = index;
      place.extents[i] = index + 1 < counts[i].value() ? box[i] : static_cast<int>(whole[i] - index * box[i]);
      id = outer;
    }
    place.batch = id;
    return place;
  }
};

struct Box {
  /// From the fastest in global memory to the slowest.
  struct Axis {
    int extent;
    int pitch;            // in shared memory
    std::int64_t stride;  // in global memory
  } axes[3];
};

/// How one operand's boxes lie in both memories.
class BoxLayout {
 public:
  BoxLayout() = default;
  BoxLayout(const BoxGrid& grid, const Offsets<3>& strides, const BoxExtents& pitches) {
    const auto pace = [&](int axis) { return std::pair(grid.box[axis] == 1, Loop<1>::pace(strides[axis])); };
    std::ranges::sort(order_, {}, pace);
    for (int i = 0; i < 3; ++i) {
      box_.axes[i] = {1, pitches[order_[i]], strides[order_[i]]};
      box_strides_[i] = strides[i] * grid.box[i];
    }
  }

  __device__ __forceinline__ std::int64_t offset(const BoxGrid::Place& place) const {
    return place.index[0] * box_strides_[0] + place.index[1] * box_strides_[1] + place.index[2] * box_strides_[2];
  }

  /// The box, with axes joined where both memories allow.
  __device__ __forceinline__ Box box(const BoxExtents& extents) const {
    Box box = box_;
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      box.axes[i].extent = order_[i] == 0 ? extents[0] : order_[i] == 1 ? extents[1] : extents[2];
    }
    join(box.axes[1], box.axes[2]);
    if (join(box.axes[0], box.axes[1])) {
      box.axes[1] = box.axes[2];
      box.axes[2].extent = 1;
    }
    return box;
  }

 private:
  __device__ __forceinline__ static bool join(Box::Axis& inner, Box::Axis& outer) {
    if (outer.pitch != inner.pitch * inner.extent || outer.stride != inner.stride * inner.extent) return false;
    inner.extent *= outer.extent;
    outer.extent = 1;
    return true;
  }

  std::array<int, 3> order_{0, 1, 2};
  Box box_;
  Offsets<3> box_strides_;
};

namespace boxes {

/// Accesses that a thread keeps in flight.
inline constexpr int kBatch = 8;

/// Calls `walk(shared, global, axis)` for each of this thread's walks: its first cell, and its length and steps.
template <class Shared, class Global, class Walk>
__device__ __forceinline__ void for_each_walk(const Box& box, Shared* shared, Global* global, Walk walk) {
  const auto& [a, b, c] = box.axes;
  const int threads = static_cast<int>(blockDim.x);
  // Walk the slowest axis that is long enough to fill a batch. Its walkers interleave.
  const int walked = c.extent >= kBatch ? 2 : b.extent >= kBatch ? 1 : 0;
  const Box::Axis along = walked == 2 ? c : walked == 1 ? b : a;
  const int others = (walked == 0 ? 1 : a.extent) * (walked == 1 ? 1 : b.extent) * (walked == 2 ? 1 : c.extent);
  const int spare = small_quotient(threads, others);
  const int walkers = min(along.extent, walked == 0 ? max(spare & -kWarp, kWarp) : max(spare, 1));
#pragma unroll 1
  for (int start = static_cast<int>(threadIdx.x); start < others * walkers; start += threads) {
    const auto [rest, i] = small_divide(start, walked == 0 ? walkers : a.extent);
    const auto [k, j] = small_divide(rest, walked == 1 ? walkers : b.extent);
    const int length = small_quotient(along.extent - (walked == 2 ? k : walked == 1 ? j : i) + walkers - 1, walkers);
    walk(shared + (i * a.pitch + j * b.pitch + k * c.pitch), global + (i * a.stride + j * b.stride + k * c.stride),
         Box::Axis{length, along.pitch * walkers, along.stride * walkers});
  }
}

/// Restates the box in 16-byte packs if it consists of whole aligned ones.
template <class T>
__device__ __forceinline__ bool to_packs(Box& box, const T* global) {
  constexpr int kPer = kPerPack<T>;
  auto& [a, b, c] = box.axes;
  const auto misfit = [](const Box::Axis& axis) { return axis.extent > 1 ? axis.pitch | int(axis.stride) : 0; };
  if (a.stride != 1 || a.pitch != 1 || ((a.extent | misfit(b) | misfit(c) | phase_of<kPer>(global)) & (kPer - 1)) != 0) {
    return false;
  }
  constexpr int kShift = ceil_log2(kPer);
  box = {{{a.extent >> kShift, 1, 1},
          {b.extent, b.pitch >> kShift, b.stride >> kShift},
          {c.extent, c.pitch >> kShift, c.stride >> kShift}}};
  return true;
}

template <class To, class From, class ToStep, class FromStep>
__device__ __forceinline__ void copy_walk(To* to, ToStep to_step, const From* from, FromStep from_step, int length) {
  constexpr int kHeld = sizeof(From) <= 4 ? kBatch : 2 * kPackBytes / sizeof(From);
#pragma unroll 1
  for (; length > 0; length -= kHeld) {
    From held[kHeld];
#pragma unroll
    for (int i = 0; i < kHeld; ++i, from += from_step) {
      if (i < length) held[i] = *from;
    }
#pragma unroll
    for (int i = 0; i < kHeld; ++i, to += to_step) {
      if (i < length) *to = held[i];
    }
  }
}

template <class To, class From>
__device__ __forceinline__ void load_elements(To* shared, const From* global, const Box& box) {
  for_each_walk(box, shared, global, [](To* to, const From* from, Box::Axis walk) {
    if constexpr (std::same_as<To, From> && sizeof(To) >= 4) {
#pragma unroll 4
      for (int i = 0; i < walk.extent; ++i, to += walk.pitch, from += walk.stride) {
        __pipeline_memcpy_async(to, from, sizeof(To));
      }
    } else {
      copy_walk(to, walk.pitch, from, walk.stride, walk.extent);
    }
  });
}

template <class T>
__device__ __forceinline__ void store_elements(T* global, const T* shared, const Box& box) {
  for_each_walk(box, shared, global, [](const T* from, T* to, Box::Axis walk) {
    copy_walk(to, walk.stride, from, walk.pitch, walk.extent);
  });
}

}  // namespace boxes

/// Starts to load a box, converting integers if the types differ. `shared` is aligned to 16 bytes.
template <class To, class From>
__device__ __forceinline__ void load_box(To* shared, const From* global, Box box) {
  if (std::same_as<To, From> && boxes::to_packs(box, global)) {
    return boxes::load_elements(reinterpret_cast<uint4*>(shared), reinterpret_cast<const uint4*>(global), box);
  }
  boxes::load_elements(shared, global, box);
}

/// Waits until the whole block's asynchronous loads have landed.
__device__ __forceinline__ void await_loads() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
}

template <class T>
__device__ __forceinline__ void store_box(T* global, const T* shared, Box box) {
  if (boxes::to_packs(box, global)) {
    return boxes::store_elements(reinterpret_cast<uint4*>(global), reinterpret_cast<const uint4*>(shared), box);
  }
  boxes::store_elements(global, shared, box);
}

}  // namespace ndops
