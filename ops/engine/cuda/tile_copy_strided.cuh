// Copies a tile one element to an access, at any strides. An aligned 16-byte pack can serve as the element.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/cuda/thread_slice.cuh"

namespace ndops::detail::tile_copy {

/// Restates the tile in packs if it consists of whole aligned ones.
template <class T>
__device__ __forceinline__ bool to_packs(Tile& tile, const T* global) {
  constexpr int kPer = kPerPack<T>;
  auto& [a, b, c] = tile.axes;
  const auto steps = [](const Tile::Axis& axis) { return axis.extent > 1 ? axis.pitch | int(axis.stride) : 0; };
  if (a.stride != 1 || a.pitch != 1 ||
      ((a.extent | steps(b) | steps(c) | misalignment<kPer>(global)) & (kPer - 1)) != 0) {
    return false;
  }
  constexpr int kShift = ceil_log2(kPer);
  tile = {{{a.extent >> kShift, 1, 1},
           {b.extent, b.pitch >> kShift, b.stride >> kShift},
           {c.extent, c.pitch >> kShift, c.stride >> kShift}}};
  return true;
}

/// How many elements a thread reads before it writes any. Narrow ones need more to keep memory busy, and wide ones
/// must be fewer to fit the same registers.
template <bool FewRegisters, class To, class From>
inline constexpr int kElementUnroll = sizeof(To) < 4 && !FewRegisters ? 2 * kInFlight
                                      : sizeof(From) <= 4             ? kInFlight
                                                                      : 4 * kInFlight / sizeof(From);

template <bool FewRegisters, class To, class From, class ToStep, class FromStep>
__device__ __forceinline__ void copy_through_registers(To* to, ToStep to_step, const From* from, FromStep from_step,
                                                       int length) {
  constexpr int kUnroll = kElementUnroll<FewRegisters, To, From>;
#pragma unroll 1
  for (; length > 0; length -= kUnroll) {
    From regs[kUnroll];
#pragma unroll
    for (int i = 0; i < kUnroll; ++i, from += from_step) {
      if (i < length) regs[i] = *from;
    }
#pragma unroll
    for (int i = 0; i < kUnroll; ++i, to += to_step) {
      if (i < length) *to = regs[i];
    }
  }
}

/// By asynchronous copies, which need 4 bytes or more and cannot convert; otherwise through registers.
template <bool FewRegisters, class To, class From>
__device__ __forceinline__ void load_elements(To* shared, const From* global, const Tile& tile) {
  for_each_thread_slice(tile, shared, global, [](To* to, const From* from, Tile::Axis slice) {
    if constexpr (std::same_as<To, From> && sizeof(To) >= 4) {
#pragma unroll 4
      for (int i = 0; i < slice.extent; ++i, to += slice.pitch, from += slice.stride) {
        __pipeline_memcpy_async(to, from, sizeof(To));
      }
    } else {
      copy_through_registers<FewRegisters>(to, slice.pitch, from, slice.stride, slice.extent);
    }
  });
}

template <class T>
__device__ __forceinline__ void store_elements(T* global, const T* shared, const Tile& tile) {
  for_each_thread_slice(tile, shared, global, [](const T* from, T* to, Tile::Axis slice) {
    copy_through_registers<true>(to, slice.stride, from, slice.pitch, slice.extent);
  });
}

}  // namespace ndops::detail::tile_copy
