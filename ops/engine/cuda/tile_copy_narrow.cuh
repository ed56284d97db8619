// Copies a tile of 1- or 2-byte elements whose rows are contiguous in global memory, but not aligned.
//
// Singly, such elements would keep too few bytes in flight. So each row is cut into aligned groups, and its two ends:
//
//   | head | group | group | ... | group | tail |
//
// Rows differ in their heads, but all are given the same number of groups, so that the groups form a tile of their own.
// The ends form another, which moves an element at a time.
#pragma once

#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/cuda/thread_slice.cuh"

namespace ndops::detail::tile_copy {

/// A load goes from global to shared memory.
enum class Direction : std::uint8_t { load, store };

/// A group for rows that are contiguous in shared memory too: 16 bytes that are aligned at the target. It reads the two
/// aligned packs that hold them, and shifts them into place.
template <class T, Direction Way>
class RealignedPack {
 public:
  /// Loads wait on global memory, so several are in flight, at nine registers each. Stores wait on shared memory alone.
  static constexpr int kUnroll = Way == Direction::load ? 3 : 1;

  __device__ __forceinline__ void read(const T* from, int /*pitch*/) {
    skipped_ = static_cast<int>(reinterpret_cast<std::uintptr_t>(from) % kPackBytes);
    const auto* start = reinterpret_cast<const uint4*>(reinterpret_cast<const std::byte*>(from) - skipped_);
    low_ = start[0];
    high_ = start[skipped_ > 0 ? 1 : 0];
  }
  __device__ __forceinline__ void write(T* to, int /*pitch*/) const {
    unsigned words[] = {low_.x, low_.y, low_.z, low_.w, high_.x, high_.y, high_.z, high_.w};
#pragma unroll
    for (int i = 0; i < 6; ++i) words[i] = (skipped_ & 8) != 0 ? words[i + 2] : words[i];
#pragma unroll
    for (int i = 0; i < 5; ++i) words[i] = (skipped_ & 4) != 0 ? words[i + 1] : words[i];
    const auto word = [&](int i) { return __funnelshift_r(words[i], words[i + 1], 8 * skipped_); };
    *reinterpret_cast<uint4*>(to) = {word(0), word(1), word(2), word(3)};
  }

 private:
  uint4 low_, high_;
  int skipped_;
};

/// A group for other rows, and with N = 1 for the ends: one aligned access in global memory, and N that are `pitch`
/// apart in shared memory.
template <class T, Direction Way, int N>
class SpacedGroup {
 public:
  /// As above. Four bytes take one register and four 16-bit elements two, so more of the former are in flight.
  static constexpr int kUnroll = Way == Direction::store ? 2 : sizeof(T) == 1 ? 8 : 6;

  __device__ __forceinline__ void read(const T* from, int pitch) {
    if constexpr (Way == Direction::load) {
      bits_ = *reinterpret_cast<const Bits*>(from);
    } else {
      Pack<T, N> pack;
#pragma unroll
      for (int e = 0; e < N; ++e) pack.at[e] = from[e * pitch];
      bits_ = std::bit_cast<Bits>(pack);
    }
  }
  __device__ __forceinline__ void write(T* to, int pitch) const {
    if constexpr (Way == Direction::store) {
      *reinterpret_cast<Bits*>(to) = bits_;
    } else {
      const auto pack = std::bit_cast<Pack<T, N>>(bits_);
#pragma unroll
      for (int e = 0; e < N; ++e) to[e * pitch] = pack.at[e];
    }
  }

 private:
  using Bits = PackBits<N * sizeof(T)>;  // a Pack would take a register for each element
  Bits bits_;
};

/// Moves a Group at each step of a slice, from `skip(shared, global, column)` elements further along the row.
template <class Group, Direction Way, class T, class Skip>
__device__ __forceinline__ void copy_groups(T* shared, T* global, ThreadSlice slice, int pitch, Skip skip) {
#pragma unroll 1
  for (; slice.extent > 0; slice.extent -= Group::kUnroll) {
    Group regs[Group::kUnroll];
    T* targets[Group::kUnroll];
#pragma unroll
    for (int u = 0; u < Group::kUnroll;
         ++u, shared += slice.pitch, global += slice.stride, slice.column += slice.column_step) {
      const int skipped = skip(shared, global, slice.column);
      const T* source = Way == Direction::load ? global + skipped : shared + skipped * pitch;
      targets[u] = Way == Direction::load ? shared + skipped * pitch : global + skipped;
      if (u < slice.extent) regs[u].read(source, pitch);
    }
#pragma unroll
    for (int u = 0; u < Group::kUnroll; ++u) {
      if (u >= slice.extent) break;
      regs[u].write(targets[u], pitch);
    }
  }
}

/// Returns false, having done nothing, if the tile's rows are not contiguous, or are too short to gain.
template <Direction Way, class T>
__device__ __forceinline__ bool copy_narrow_rows(T* shared, T* global, const Tile& tile) {
  constexpr int kQuad = 4;
  const Tile::Axis row = tile.axes[0];
  if (row.stride != 1 || row.extent < kMinGroups * kQuad) return false;
  const bool packs = row.pitch == 1 && row.extent >= kMinGroups * kPerPack<T>;
  const int group = packs ? kPerPack<T> : kQuad;
  const int groups = (row.extent >> (packs ? ceil_log2(kPerPack<T>) : 2)) - 1;
  const auto head = [&](const T* in_shared, const T* in_global) {
    return -misalignment<kPerPack<T>>(Way == Direction::load && packs ? in_shared : in_global) & (group - 1);
  };
  const auto past_head = [&](const T* in_shared, const T* in_global, int /*column*/) {
    return head(in_shared, in_global);
  };
  const auto to_tail = [&](const T* in_shared, const T* in_global, int column) {
    return column < head(in_shared - column, in_global - column) ? 0 : groups * group;
  };

  const Tile middles{{{groups, group * row.pitch, group}, tile.axes[1], tile.axes[2]}};
  for_each_thread_slice(middles, shared, global, [&](T* in_shared, T* in_global, ThreadSlice slice) {
    if (packs) copy_groups<RealignedPack<T, Way>, Way>(in_shared, in_global, slice, 1, past_head);
    else copy_groups<SpacedGroup<T, Way, kQuad>, Way>(in_shared, in_global, slice, row.pitch, past_head);
  });
  const Tile ends{{{row.extent - groups * group, row.pitch, 1}, tile.axes[1], tile.axes[2]}};
  for_each_thread_slice(ends, shared, global, [&](T* in_shared, T* in_global, ThreadSlice slice) {
    copy_groups<SpacedGroup<T, Way, 1>, Way>(in_shared, in_global, slice, row.pitch, to_tail);
  });
  return true;
}

}  // namespace ndops::detail::tile_copy
