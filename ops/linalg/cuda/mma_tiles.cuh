// Moves tiles of 16-bit floats between shared memory and matrices of any alignment, in aligned packs.
#pragma once

#include "ops/engine/cuda/mma.cuh"
#include "ops/engine/cuda/warp.cuh"

namespace ndops::detail::multiplying {

using Half = std::uint16_t;
inline constexpr int kPer = kPerPack<Half>, kMmaThreads = 128;

/// Matrices whose lines, which are their rows or their columns, are dense.
struct Lines {
  const Half* data;
  std::int64_t pitch;
  /// Whether each starts on a pack.
  bool are_aligned;
  /// The offsets of the whole array's ends.
  std::int64_t lowest, highest;
};

#if __CUDA_ARCH__ >= 800
/// The pack that starts `skipped` elements into two adjacent ones.
__device__ __forceinline__ Fragment shifted(const Fragment& low, const Fragment& high, int skipped) {
  unsigned words[] = {low.at[0], low.at[1], low.at[2], low.at[3], high.at[0], high.at[1], high.at[2], high.at[3]};
#pragma unroll
  for (int i = 0; i < 6; ++i) words[i] = (skipped & 4) != 0 ? words[i + 2] : words[i];
#pragma unroll
  for (int i = 0; i < 5; ++i) words[i] = (skipped & 2) != 0 ? words[i + 1] : words[i];
  Fragment pack;
#pragma unroll
  for (int i = 0; i < 4; ++i) pack.at[i] = __funnelshift_r(words[i], words[i + 1], 16 * skipped);
  return pack;
}

__device__ __forceinline__ Fragment load_words(const Half* from) {
  return same_bits<Fragment>(load_aligned<kPer>(from));
}

/// A tile of lines in shared memory. It is swizzled, so that the same pack of eight lines lies in all the banks.
template <int Count, int Length>
struct SharedTile {
  /// A thread has the same pack of lines that are this far apart. As a multiple of 8, it keeps their alignment.
  static constexpr int kStep = kMmaThreads / (Length / kPer), kTurns = Count / kStep;
  static_assert(kStep % 8 == 0);

  __device__ __forceinline__ Half* at(int line, int place) const {
    return data + line * Length + (place ^ line % 8 * kPer);
  }

  /// Loads `lines` lines of `length` elements, and zeros for the rest. `finish_copies` must follow.
  __device__ __forceinline__ void load(const Lines& source, std::int64_t offset, int lines, int length) const {
    const std::int64_t pitch = source.pitch;
    const int line = static_cast<int>(threadIdx.x / (Length / kPer)), place = threadIdx.x % (Length / kPer) * kPer;
    const int count = max(min(length - place, kPer), 0);
    Half* to = at(line, place);
    offset += line * pitch + place;
    const Half* from = source.data + offset;
    lines = count > 0 ? lines - line : 0;
    if (source.are_aligned) {
#pragma unroll
      for (int i = 0; i < Count; i += kStep, from += kStep * pitch)
        start_copy(to + i * Length, from, i < lines ? 2 * count : 0);
      return;
    }
    if (offset - kPer < source.lowest || offset + (min(lines, Count) - 1) * pitch + 2 * kPer > source.highest) {
      // Whole packs might reach outside the array.
#pragma unroll 1
      for (int i = 0; i < Count; i += kStep) {
        for (int e = 0; e < kPer; ++e) to[i * Length + e] = i < lines && e < count ? from[i * pitch + e] : 0;
      }
      return;
    }
    constexpr int kBatch = 4;
    const int skipped = misalignment<kPer>(from);
    from -= skipped;
#pragma unroll 1
    for (int turn = 0; turn < kTurns; turn += kBatch) {
      Fragment low[kBatch] = {}, high[kBatch] = {};
#pragma unroll
      for (int u = 0; u < kBatch; ++u, from += kStep * pitch, lines -= kStep) {
        if (lines > 0) low[u] = load_words(from);
        if (lines > 0 && skipped + count > kPer) high[u] = load_words(from + kPer);
      }
#pragma unroll
      for (int u = 0; u < kBatch; ++u, to += kStep * Length) {
        Fragment pack = shifted(low[u], high[u], skipped);
#pragma unroll
        for (int i = 0; i < 4; ++i) pack.at[i] &= count > 2 * i + 1 ? ~0U : count > 2 * i ? 0xFFFFU : 0;
        store_aligned(reinterpret_cast<unsigned*>(to), pack);
      }
    }
  }

  /// Stores `lines` lines of `length` elements: the aligned packs of each, and then what lies before and after them.
  __device__ __forceinline__ void store(Half* to, std::int64_t pitch, int lines, int length) const {
    const auto before_pack = [](const Half* start) { return -misalignment<kPer>(start) & (kPer - 1); };
    {
      const int line = static_cast<int>(threadIdx.x / (Length / kPer)), place = threadIdx.x % (Length / kPer) * kPer;
      const int head = before_pack(to + line * pitch), left = place + head + kPer <= length ? lines - line : 0;
      const Half *low = at(line, place), *high = at(line, (place + kPer) % Length);
      Half* target = to + line * pitch + place + head;
#pragma unroll
      for (int i = 0; i < Count; i += kStep, target += kStep * pitch) {
        if (i >= left) break;
        store_aligned(reinterpret_cast<unsigned*>(target),
                      shifted(load_words(low + i * Length), load_words(high + i * Length), head));
      }
    }
    constexpr int kEndStep = kMmaThreads / (2 * kPer);
    const int line = static_cast<int>(threadIdx.x / (2 * kPer)), end = threadIdx.x % (2 * kPer);
    const int head = before_pack(to + line * pitch);
    const int place = end < kPer ? end : head + max(length - head, 0) / kPer * kPer + end - kPer;
    if (place >= length || (end < kPer && end >= head)) return;
    const Half* from = at(line, place);
    to += line * pitch + place;
#pragma unroll
    for (int i = 0; i < Count; i += kEndStep, to += kEndStep * pitch) {
      if (i < lines - line) *to = from[i * Length];
    }
  }

  Half* data;
};
#endif

}  // namespace ndops::detail::multiplying
