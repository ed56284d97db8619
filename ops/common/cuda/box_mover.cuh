// Moves a box between global and shared memory, whatever its layout in each.
//
// Threads spread over the box in global memory's order, so that their accesses coalesce. Each then walks along one
// axis, which costs two additions a step. A step moves 16 bytes where both layouts allow. Otherwise it moves one
// element, or several narrow ones, which singly would keep too few bytes in flight.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "ops/common/cuda/box.cuh"
#include "ops/common/cuda/pack.cuh"
#include "ops/common/cuda/warp.cuh"

namespace ndops {
namespace boxes {

/// Accesses that a thread keeps in flight.
inline constexpr int kBatch = 8;

struct Walk : Box::Axis {
  /// Where it starts along the box's first axis, and how far a step takes it along that.
  int first, advance;
};

/// Calls `visit(shared, global, walk)` for each of this thread's walks: its first cell, and its length and steps.
template <class Shared, class Global, class Visit>
__device__ __forceinline__ void for_each_walk(const Box& box, Shared* shared, Global* global, Visit visit) {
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
    visit(shared + (i * a.pitch + j * b.pitch + k * c.pitch), global + (i * a.stride + j * b.stride + k * c.stride),
          Walk{{length, along.pitch * walkers, along.stride * walkers}, i, walked == 0 ? walkers : 0});
  }
}

/// Restates the box in 16-byte packs if it consists of whole aligned ones.
template <class T>
__device__ __forceinline__ bool to_packs(Box& box, const T* global) {
  constexpr int kPer = kPerPack<T>;
  auto& [a, b, c] = box.axes;
  const auto misfit = [](const Box::Axis& axis) { return axis.extent > 1 ? axis.pitch | int(axis.stride) : 0; };
  if (a.stride != 1 || a.pitch != 1 ||
      ((a.extent | misfit(b) | misfit(c) | phase_of<kPer>(global)) & (kPer - 1)) != 0) {
    return false;
  }
  constexpr int kShift = ceil_log2(kPer);
  box = {{{a.extent >> kShift, 1, 1},
          {b.extent, b.pitch >> kShift, b.stride >> kShift},
          {c.extent, c.pitch >> kShift, c.stride >> kShift}}};
  return true;
}

template <bool Lean, class To, class From, class ToStep, class FromStep>
__device__ __forceinline__ void copy_walk(To* to, ToStep to_step, const From* from, FromStep from_step, int length) {
  constexpr int kHeld = sizeof(To) < 4 && !Lean ? 2 * kBatch
                        : sizeof(From) <= 4     ? kBatch
                                                : 2 * kPackBytes / sizeof(From);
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

template <bool Lean, class To, class From>
__device__ __forceinline__ void load_elements(To* shared, const From* global, const Box& box) {
  for_each_walk(box, shared, global, [](To* to, const From* from, Box::Axis walk) {
    if constexpr (std::same_as<To, From> && sizeof(To) >= 4) {
#pragma unroll 4
      for (int i = 0; i < walk.extent; ++i, to += walk.pitch, from += walk.stride) {
        __pipeline_memcpy_async(to, from, sizeof(To));
      }
    } else {
      copy_walk<Lean>(to, walk.pitch, from, walk.stride, walk.extent);
    }
  });
}

template <class T>
__device__ __forceinline__ void store_elements(T* global, const T* shared, const Box& box) {
  for_each_walk(box, shared, global, [](const T* from, T* to, Box::Axis walk) {
    copy_walk<true>(to, walk.stride, from, walk.pitch, walk.extent);
  });
}

/// Sixteen bytes that start anywhere, as the aligned packs that hold them.
class Straddling {
 public:
  __device__ __forceinline__ void load(const void* from) {
    skipped_ = static_cast<int>(reinterpret_cast<std::uintptr_t>(from) % kPackBytes);
    const auto* start = reinterpret_cast<const uint4*>(static_cast<const std::byte*>(from) - skipped_);
    low_ = start[0];
    high_ = start[skipped_ > 0 ? 1 : 0];
  }
  __device__ __forceinline__ uint4 bytes() const {
    unsigned words[] = {low_.x, low_.y, low_.z, low_.w, high_.x, high_.y, high_.z, high_.w};
#pragma unroll
    for (int i = 0; i < 6; ++i) words[i] = (skipped_ & 8) != 0 ? words[i + 2] : words[i];
#pragma unroll
    for (int i = 0; i < 5; ++i) words[i] = (skipped_ & 4) != 0 ? words[i + 1] : words[i];
    const auto word = [&](int i) { return __funnelshift_r(words[i], words[i + 1], 8 * skipped_); };
    return {word(0), word(1), word(2), word(3)};
  }

 private:
  uint4 low_, high_;
  int skipped_;
};

/// Moves rows of narrow elements that are contiguous in global memory, in aligned groups, and their ends one by one.
/// If they are contiguous in shared memory too, a group is a pack that is aligned at the target. Otherwise it is a
/// quad that is aligned in global memory.
template <class T, bool Loads>
class RowMover {
 public:
  /// False, having done nothing, if the box has no such rows or they are too short.
  __device__ __forceinline__ static bool move(T* shared, T* global, const Box& box) {
    const Box::Axis row = box.axes[0];
    if (row.stride != 1 || row.extent < kFewestGroups * kQuad) return false;
    const bool packs = row.pitch == 1 && row.extent >= kFewestGroups * kPerPack<T>;
    // Every row has this many groups after its unaligned head, whatever its alignment.
    const int group = packs ? kPerPack<T> : kQuad, groups = (row.extent >> (packs ? ceil_log2(kPerPack<T>) : 2)) - 1;
    const auto head = [&](const T* cell, const T* element) {
      return -phase_of<kPerPack<T>>(Loads && packs ? cell : element) & (group - 1);
    };
    const auto walk_groups = [&](Box::Axis along_row, auto visit) {
      for_each_walk(Box{{along_row, box.axes[1], box.axes[2]}}, shared, global, visit);
    };
    walk_groups({groups, group * row.pitch, group}, [&](T* cell, T* element, Walk walk) {
      const auto skip = [&](const T* at_cell, const T* at_element, int) { return head(at_cell, at_element); };
      if (packs) move_walk<kPerPack<T>>(cell, element, walk, 1, skip);
      else move_walk<kQuad>(cell, element, walk, row.pitch, skip);
    });
    walk_groups({row.extent - groups * group, row.pitch, 1}, [&](T* cell, T* element, Walk walk) {
      move_walk<1>(cell, element, walk, row.pitch, [&](const T* at_cell, const T* at_element, int i) {
        return i < head(at_cell - i, at_element - i) ? 0 : groups * group;
      });
    });
    return true;
  }

 private:
  static constexpr int kQuad = 4, kFewestGroups = 8;

  /// Moves N elements at each step, from `skip(cell, element, their place along the row)` elements further on.
  template <int N, class Skip>
  __device__ __forceinline__ static void move_walk(T* cell, T* element, Walk walk, int pitch, Skip skip) {
    constexpr bool kPacks = N == kPerPack<T>;
    constexpr int kHeld = kPacks ? (Loads ? 3 : 1) : Loads ? int{4 / sizeof(T) + 4} : 2;
    using Held = std::conditional_t<kPacks, Straddling, Chunk<N * sizeof(T)>>;  // a Pack takes a register an element
#pragma unroll 1
    for (; walk.extent > 0; walk.extent -= kHeld) {
      Held held[kHeld];
      T* targets[kHeld];
#pragma unroll
      for (int u = 0; u < kHeld; ++u, cell += walk.pitch, element += walk.stride, walk.first += walk.advance) {
        const int skipped = skip(cell, element, walk.first);
        const T* source = Loads ? element + skipped : cell + skipped * pitch;
        targets[u] = Loads ? cell + skipped * pitch : element + skipped;
        if (u >= walk.extent) continue;
        if constexpr (kPacks) held[u].load(source);
        else if constexpr (Loads) held[u] = *reinterpret_cast<const Held*>(source);
        else held[u] = std::bit_cast<Held>(load_spaced<N>(source, pitch));
      }
#pragma unroll
      for (int u = 0; u < kHeld; ++u) {
        if (u >= walk.extent) break;
        if constexpr (kPacks) *reinterpret_cast<uint4*>(targets[u]) = held[u].bytes();
        else if constexpr (Loads) store_spaced(targets[u], pitch, std::bit_cast<Pack<T, N>>(held[u]));
        else *reinterpret_cast<Held*>(targets[u]) = held[u];
      }
    }
  }

  template <int N>
  __device__ __forceinline__ static Pack<T, N> load_spaced(const T* from, int pitch) {
    Pack<T, N> pack;
#pragma unroll
    for (int e = 0; e < N; ++e) pack.at[e] = from[e * pitch];
    return pack;
  }
  template <int N>
  __device__ __forceinline__ static void store_spaced(T* to, int pitch, Pack<T, N> pack) {
#pragma unroll
    for (int e = 0; e < N; ++e) to[e * pitch] = pack.at[e];
  }
};

}  // namespace boxes

/// Starts to load a box, converting integers if the types differ. `shared` is whole, aligned packs.
/// A `Lean` kernel moves narrow elements singly, in half the registers.
template <bool Lean = false, class To, class From>
__device__ __forceinline__ void load_box(To* shared, const From* global, Box box) {
  if (std::same_as<To, From> && boxes::to_packs(box, global)) {
    return boxes::load_elements<Lean>(reinterpret_cast<uint4*>(shared), reinterpret_cast<const uint4*>(global), box);
  }
  if constexpr (std::same_as<To, From> && sizeof(To) < 4 && !Lean) {
    if (boxes::RowMover<To, true>::move(shared, const_cast<To*>(global), box)) return;
  }
  boxes::load_elements<Lean>(shared, global, box);
}

/// Waits until the whole block's asynchronous loads have landed.
__device__ __forceinline__ void await_loads() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
}

template <bool Lean = false, class T>
__device__ __forceinline__ void store_box(T* global, T* shared, Box box) {
  if (boxes::to_packs(box, global)) {
    return boxes::store_elements(reinterpret_cast<uint4*>(global), reinterpret_cast<const uint4*>(shared), box);
  }
  if constexpr (sizeof(T) < 4 && !Lean) {
    if (boxes::RowMover<T, false>::move(shared, global, box)) return;
  }
  boxes::store_elements(global, shared, box);
}

}  // namespace ndops
