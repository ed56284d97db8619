// One pass of a least-significant-digit radix sort, over every row at once, in one sweep of memory.
//
// A block counts its tile's digits and publishes the counts. It ranks its keys, stably, into shared memory. By then the
// tiles before it have published too, so it looks back over them to learn where each digit's run goes, and writes them.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "ops/common/cuda/indexing.cuh"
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
  const auto agreeing = [&](int bit, unsigned with) {
    return __ballot_sync(kWholeWarp, (digit & 1U << bit) != 0) ^ ((with & 1U << bit) != 0 ? 0U : ~0U);
  };
  unsigned lanes = kWholeWarp;
#pragma unroll
  for (int bit = 0; bit < 5; ++bit) lanes &= agreeing(bit, lane_id());
  lanes = __shfl_sync(kWholeWarp, lanes, static_cast<int>(digit));
#pragma unroll
  for (int bit = 5; bit < kDigitBits; ++bit) lanes &= agreeing(bit, digit);
  return lanes;
}

/// Hands out places from `next`, one of the warp's counters, to the lanes that share it, in their order.
__device__ __forceinline__ unsigned claim_place(unsigned* next, unsigned sharers) {
  const unsigned place = *next + __popc(sharers & ((1U << lane_id()) - 1));
  __syncwarp();
  if (sharers >> lane_id() == 1) *next = place + 1;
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
    for (int i = 0; i < kItems; ++i) atomicAdd(own_counters + item_digit(items, i), 1U);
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
    for (auto& warp : counters) place += std::exchange(warp[digit], place);
    __syncthreads();

#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      const unsigned own_digit = item_digit(items, i);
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
  __device__ __forceinline__ int spare_bits() const { return pass_.codec.kWordBits - pass_.codec.key_bits(); }

  __device__ __forceinline__ unsigned digit_of(Word key) const {
    if (Ties) key = pass_.codec.tie(key);
    if constexpr (sizeof(Word) == 4) return __byte_perm(key, 0, 0x4440 + pass_.shift / kDigitBits);
    else return static_cast<unsigned>(key >> pass_.shift) % kDigits;
  }

  /// Padding would otherwise tie with NaNs.
  __device__ __forceinline__ unsigned item_digit(const Word (&items)[kItems], int i) const {
    return Ties && !has_item(i) ? kDigits - 1 : digit_of(items[i]);
  }

  /// A short tile is padded with keys that come after all others.
  __device__ __forceinline__ void load_keys(Word (&items)[kItems]) const {
    switch_key_bytes<Word>(job_.keys.width, [&]<class T>(T) {
      const T* from = job_.keys.template row<T>(row_) + first_position();
#pragma unroll
      for (int i = 0; i < kItems; ++i) items[i] = has_item(i) ? from[i * kWarp] : 0;
    });
    const auto transform = [&](auto f) {
#pragma unroll
      for (int i = 0; i < kItems; ++i) items[i] = has_item(i) ? f(items[i]) : ~Word{0};
    };
    if (!pass_.first) {
      if (size_ < kSize || spare_bits() > 0) transform([&](Word key) { return key << spare_bits(); });
    } else if (ValueBytes > 0 && !Ties) {
      transform([&](Word bits) { return pass_.codec.rank(bits); });
    } else {
      transform([&](Word bits) { return pass_.codec.encode(bits); });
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
    const auto write = [&](int place, bool checked) {
      const Word key = keys()[place];
      const Count position = offsets[digit_of(key)] + place;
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
