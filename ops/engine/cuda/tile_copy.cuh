// Copies a tile between global and shared memory, whatever its layout in each, by the first path that fits it:
//
// 1. Whole aligned 16-byte packs (tile_copy_strided.cuh).
// 2. Contiguous rows of 1- or 2-byte elements, in groups (tile_copy_narrow.cuh). A kernel that asks for `FewRegisters`
//    goes without this path, and takes half as many.
// 3. One element at a time (tile_copy_strided.cuh).
#pragma once

#include "ops/engine/cuda/tile_copy_narrow.cuh"
#include "ops/engine/cuda/tile_copy_strided.cuh"

namespace ndops::detail {

/// Starts to load a tile, converting integers if the types differ. `shared` is whole, aligned packs.
template <bool FewRegisters = false, class To, class From>
__device__ __forceinline__ void load_tile(To* shared, const From* global, Tile tile) {
  using namespace tile_copy;
  if (std::same_as<To, From> && to_packs(tile, global)) {
    return load_elements<FewRegisters>(reinterpret_cast<uint4*>(shared), reinterpret_cast<const uint4*>(global), tile);
  }
  if constexpr (std::same_as<To, From> && sizeof(To) < 4 && !FewRegisters) {
    if (copy_narrow_rows<Direction::load>(shared, const_cast<To*>(global), tile)) return;
  }
  load_elements<FewRegisters>(shared, global, tile);
}

/// Waits until the whole block's asynchronous loads have landed.
__device__ __forceinline__ void await_loads() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
}

template <bool FewRegisters = false, class T>
__device__ __forceinline__ void store_tile(T* global, T* shared, Tile tile) {
  using namespace tile_copy;
  if (to_packs(tile, global)) {
    return store_elements(reinterpret_cast<uint4*>(global), reinterpret_cast<const uint4*>(shared), tile);
  }
  if constexpr (sizeof(T) < 4 && !FewRegisters) {
    if (copy_narrow_rows<Direction::store>(shared, global, tile)) return;
  }
  store_elements(global, shared, tile);
}

}  // namespace ndops::detail
