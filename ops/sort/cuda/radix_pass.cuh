// One pass of a least-significant-digit radix sort, over every row at once, in one sweep of memory.
//
// A block counts its tile's digits and publishes the counts. It ranks its keys, stably, into shared memory. By then the
// tiles before it have published too, so it looks back over them to learn where each digit's run goes, and writes them.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "ops/common/cuda/indexing.cuh"
#include "ops/common/cuda/ptx.cuh"
#include "ops/sort/cuda/algorithms.cuh"

namespace ndops::sorting::radix {

inline constexpr int kDigitBits = 8, kDigits = 1 << kDigitBits;
/// One for each digit.
inline constexpr int kThreads = kDigits;
inline constexpr int kWarps = kThreads / kWarp;
/// Published counts that a thread reads at once. With fewer, looking back cannot keep up with new tiles.
inline constexpr int kLookBack = 8;

/// The shape of a tile, for keys in Word and values of `ValueBytes`: 0, 4 (or fewer) or 8.
template <class Word, int ValueBytes>
struct Tile {
  static constexpr int kPairBytes = sizeof(Word) + ValueBytes;
  static constexpr int kItems = kPairBytes == 4 ? 32 : sizeof(Word) == 8 && ValueBytes == 0 ? 20 : 184 / kPairBytes;
  static constexpr int kSize = kThreads * kItems;
  static constexpr int kBytes = kSize * kPairBytes;
};

/// A tile's count of one digit is published under two flag bits. Every pass leaves a running total there, under a flag
/// that alternates, so the memory is cleared only once.
template <class Count>
struct Status {
  static constexpr int kCountBits = 8 * sizeof(Count) - 2;
  static constexpr Count kCountMask = (Count{1} << kCountBits) - 1;
  static constexpr Count kOwnCount = Count{2} << kCountBits;
  static constexpr Count running_total(int pass) { return Count(pass % 2 == 0 ? 1 : 3) << kCountBits; }
};

template <class Word, class Count>
struct Pass {
  /// This pass's sources and targets. Keys are encoded, except for the first pass's and the last pass's.
  RowSort job;
  KeyCodec<Word> codec;
  bool first, last;
  int shift;
  Divisor tiles_per_row;
  /// How many of each digit a row has, `totals_pitch` apart.
  const Count* totals;
  int totals_pitch;
  unsigned* ticket;
  Count* statuses;
  Count total_flag;
};

/// The lanes whose digit equals this one's. Each lane finds those whose low five bits equal its own number, so that
/// one shuffle replaces five selections.
__device__ __forceinline__ unsigned lanes_with(unsigned digit) {
  unsigned lanes = kWholeWarp;
#pragma unroll
  for (int bit = 0; bit < 5; ++bit) {
    lanes &= __ballot_sync(kWholeWarp, has_bits(digit, 1U << bit)) ^ ((lane_id() >> bit & 1) - 1);
  }
  lanes = __shfl_sync(kWholeWarp, lanes, static_cast<int>(digit));
#pragma unroll
  for (int bit = 5; bit < kDigitBits; ++bit) {
    const bool set = has_bits(digit, 1U << bit);
    const unsigned others = __ballot_sync(kWholeWarp, set);
    lanes = set ? lanes & others : lanes & ~others;
  }
  return lanes;
}

/// Hands out the places after `last`, one of the warp's counters, to the lanes that share it, in their order.
__device__ __forceinline__ unsigned claim_place(unsigned* last, unsigned sharers) {
  const unsigned through_own = (2U << lane_id()) - 1;
  const unsigned place = *last + __popc(sharers & through_own);
  __syncwarp();
  if (sharers <= through_own) *last = place;
  __syncwarp();
  return place;
}

/// Where this thread's digit starts for a tile that has `earlier` tiles before it in its row.
template <class Count>
__device__ __forceinline__ Count look_back(const volatile Count* own, int earlier, Count total_flag) {
  Count sum = 0;
  for (int done = 0;; done += kLookBack) {
    Count seen[kLookBack];
#pragma unroll
    for (int u = 0; u < kLookBack; ++u) seen[u] = own[-min(done + u + 1, earlier) * kDigits];
#pragma unroll
    for (int u = 0; u < kLookBack; ++u) {
      const auto flag = [&] { return seen[u] & ~Status<Count>::kCountMask; };
      while (flag() != total_flag && flag() != Status<Count>::kOwnCount) seen[u] = own[-(done + u + 1) * kDigits];
      sum += seen[u] & Status<Count>::kCountMask;
      if (flag() == total_flag) return sum;
    }
  }
}

/// With `Ties`, keys that tie have different bits, which must be kept.
template <class Word, int ValueBytes, bool Ties, class Count>
class TileSort {
  static constexpr int kItems = Tile<Word, ValueBytes>::kItems, kSize = Tile<Word, ValueBytes>::kSize;
  using Value = std::conditional_t<ValueBytes == 8, std::uint64_t, std::uint32_t>;

 public:
  __device__ __forceinline__ TileSort(const Pass<Word, Count>& pass, unsigned tile) : pass_(pass), job_(pass.job) {
    const auto [row, index] = pass.tiles_per_row.divide(tile);
    row_ = static_cast<unsigned>(row);
    index_ = static_cast<int>(index);
    size_ = static_cast<int>(std::min<std::int64_t>(job_.length - index * kSize, kSize));
  }

  __device__ __forceinline__ void run() {
    __shared__ unsigned counters[kWarps][kDigits];
    __shared__ Count offsets[kDigits];
    unsigned* own_counters = counters[warp_id()];
    Word items[kItems];
    load_keys(items);
#pragma unroll
    for (int i = 0; i < kDigits; i += kWarp) own_counters[i + lane_id()] = 0;
    __syncwarp();
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      // Spelt unlike `digit_of`, or the compiler would keep every digit for the ranking, and spill.
      atomicAdd(own_counters + static_cast<unsigned>(ranked(items, i) >> pass_.shift) % kDigits, 1U);
    }
    __syncthreads();

    const int digit = static_cast<int>(threadIdx.x);
    int count = 0;
#pragma unroll
    for (const auto& warp : counters) count += static_cast<int>(warp[digit]);
    volatile Count* status = pass_.statuses + (row_ * pass_.tiles_per_row.value() + index_) * kDigits + digit;
    Count start = 0;
    if (index_ == 0) start = block_sum(pass_.totals[std::int64_t{row_} * pass_.totals_pitch + digit]).before;
    *status = (index_ == 0 ? pass_.total_flag : Status<Count>::kOwnCount) | (start + count);
    unsigned place = block_sum(count).before;
    offsets[digit] = start - place;
#pragma unroll
    for (auto& warp : counters) place += std::exchange(warp[digit], place - 1);
    __syncthreads();

#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      const unsigned own_digit = digit_of(ranked(items, i));
      const unsigned own_place = claim_place(own_counters + own_digit, lanes_with(own_digit));
      keys()[own_place] = std::exchange(items[i], own_place);
    }
    if constexpr (ValueBytes > 0) place_values(items);

    if (index_ > 0) {
      start = look_back<Count>(status, index_, pass_.total_flag);
      *status = pass_.total_flag | (start + count);
      offsets[digit] += start;
    }
    if constexpr (ValueBytes > 0) {
      __pipeline_commit();
      __pipeline_wait_prior(0);
    }
    __syncthreads();
    store(offsets);
  }

 private:
  __device__ __forceinline__ static Word* keys() { return dynamic_shared<Word>(); }
  __device__ __forceinline__ static Value* values() { return reinterpret_cast<Value*>(keys() + kSize); }
  /// A thread's items are at this place in the tile, and every 32 after it.
  __device__ __forceinline__ static int first_item() { return warp_id() * kWarp * kItems + lane_id(); }
  __device__ __forceinline__ std::int64_t first_position() const { return std::int64_t{index_} * kSize + first_item(); }
  __device__ __forceinline__ bool has_item(int i) const { return i * kWarp < size_ - first_item(); }

  __device__ __forceinline__ unsigned digit_of(Word key) const {
    const unsigned byte = pass_.shift / kDigitBits;
    if constexpr (sizeof(Word) == 4) return __byte_perm(key, 0, 0x4440 + byte);
    else return __byte_perm(static_cast<unsigned>(key), static_cast<unsigned>(key >> 32), byte) % kDigits;
  }
  __device__ __forceinline__ Word tied(Word key) const { return Ties ? pass_.codec.tie(key) : key; }
  /// Padding must not tie with NaNs.
  __device__ __forceinline__ Word ranked(const Word (&items)[kItems], int i) const {
    return Ties && !has_item(i) ? items[i] : tied(items[i]);
  }

  /// A short tile is padded with keys that come after all others.
  __device__ __forceinline__ void load_keys(Word (&items)[kItems]) const {
    const Word padding = pass_.first ? pass_.codec.decode(~Word{0}) : ~Word{0};
    switch_key_bytes<Word>(job_.keys.width, [&]<class T>(T) {
      const T* from = job_.keys.template row<T>(row_) + first_position();
#pragma unroll
      for (int i = 0; i < kItems; ++i) items[i] = has_item(i) ? from[i * kWarp] : padding;
    });
    if (pass_.first) {
#pragma unroll
      for (int i = 0; i < kItems; ++i) {
        items[i] = pass_.codec.encode(items[i]);
        if (ValueBytes > 0 && !Ties && has_item(i)) items[i] = pass_.codec.tie(items[i]);
      }
    } else if (pass_.codec.spare_bits() > 0) {
#pragma unroll
      for (Word& item : items) item <<= pass_.codec.spare_bits();
    }
  }

  __device__ __forceinline__ void place_values(const Word (&places)[kItems]) const {
    if (!job_.values) {
#pragma unroll
      for (int i = 0; i < kItems; ++i) values()[places[i]] = static_cast<Value>(first_position() + i * kWarp);
      return;
    }
    switch_key_bytes<Value>(job_.values.width, [&]<class T>(T) {
      const T* from = job_.values.template row<T>(row_) + first_position();
#pragma unroll
      for (int i = 0; i < kItems; ++i) {
        if (!has_item(i)) continue;
        if constexpr (sizeof(T) >= 4) __pipeline_memcpy_async(values() + places[i], from + i * kWarp, sizeof(T));
        else values()[places[i]] = __ldg(from + i * kWarp);
      }
    });
  }

  /// Writes `give(place, key)` for each of the tile's keys, to its position in the row.
  template <class T, class Give>
  __device__ __forceinline__ void scatter(T* to, const Count* offsets, Give give) const {
    pin_global(to);
    const auto write = [&](int place, bool checked) {
      const Word key = keys()[place];
      const Count position = offsets[digit_of(tied(key))] + place;
      if (!checked || position < static_cast<Count>(job_.kept)) to[position] = static_cast<T>(give(place, key));
    };
    if (size_ == kSize && job_.kept == job_.length) {
#pragma unroll
      for (int i = 0; i < kItems; ++i) write(i * kThreads + threadIdx.x, false);
    } else {
#pragma unroll 2
      for (int place = threadIdx.x; place < size_; place += kThreads) write(place, true);
    }
  }

  __device__ __forceinline__ void store(const Count* offsets) const {
    if (job_.sorted_keys) {
      switch_key_bytes<Word>(job_.sorted_keys.width, [&]<class T>(T) {
        T* to = job_.sorted_keys.template row<T>(row_);
        if (pass_.last) scatter(to, offsets, [&](int, Word key) { return pass_.codec.decode(key); });
        else scatter(to, offsets, [&](int, Word key) { return key >> 8 * (sizeof(Word) - sizeof(T)); });
      });
    }
    if constexpr (ValueBytes > 0) {
      switch_bytes<std::uint64_t>(job_.sorted_values.width, [&]<class T>(T) {
        if constexpr (ValueBytes == 4 || sizeof(T) == 8) {
          scatter(job_.sorted_values.template row<T>(row_), offsets, [&](int place, Word) { return values()[place]; });
        }
      });
    }
  }

  const Pass<Word, Count>& pass_;
  const RowSort& job_;
  unsigned row_;
  int index_, size_;
};

template <class Word, int ValueBytes, bool Ties, class Count>
__global__ void __launch_bounds__(kThreads, 4) sort_by_digit(const __grid_constant__ Pass<Word, Count> pass) {
  TileSort<Word, ValueBytes, Ties, Count>(pass, take_ticket(pass.ticket)).run();
}

}  // namespace ndops::sorting::radix
