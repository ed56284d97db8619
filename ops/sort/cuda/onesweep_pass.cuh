// One digit's pass of onesweep. A block takes one tile after another, in the order of the tickets.
//
// 1. Count the tile's digits, and publish the counts.
// 2. Rank the keys stably, by a warp-level multisplit, into shared memory.
// 3. Learn where each digit's run goes, by decoupled look-back over the earlier tiles of the row.
// 4. Scatter the runs.
//
// Each run ends in partly written sectors, which cost more than ranking does. So tiles are large, and between passes a
// key lies beside its value.
#pragma once

#include "ops/engine/cuda/indexing.cuh"
#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/cuda/ptx.cuh"
#include "ops/sort/cuda/onesweep_survey.cuh"

namespace ndops::detail::sorting::onesweep {

/// What the passes move: an encoded key, and its value unless that is void.
template <class Word, class Value>
struct alignas(2 * std::max(sizeof(Word), sizeof(Value))) KeyValue {
  Word key;
  Value value;
};
template <class Word>
struct KeyValue<Word, void> {
  Word key;
};

/// As many as fit a thread's registers.
template <class Item>
inline constexpr int kItemsPerThread = sizeof(Item) == 4 ? 32 : kItemBytesPerThread / sizeof(Item);

template <class Item>
constexpr int shared_bytes_for(int threads) {
  return threads * kItemsPerThread<Item> * int{sizeof(Item)} + threads / kWarp * kDigits * 4;
}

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
  RowSort job;
  KeyCodec<Word> codec;
  /// For 64-bit integers that move as 32-bit words. `codec` then encodes their low halves.
  KeyCodec<std::uint64_t> wide_codec;
  /// Which pass this is, and how many the schedule must have for it to run.
  int index, least_passes, most_passes;
  Scheduler scheduler;
  const Survey* survey;
  /// Dense rows of items, used in turn. The first pass reads the job's inputs, and the last reads the first buffer.
  void* buffers[2];
  int shift;
  Divisor tiles_per_row;
  unsigned tiles;
  /// How many of each digit a row has, `totals_pitch` apart.
  const Count* totals;
  int totals_pitch;
  unsigned* ticket;
  Count* statuses;
  Count total_flag;
};

/// Match-any by ballots: the lanes whose digit equals this one's. Each lane finds those whose low five bits equal its
/// own number, so that one shuffle replaces five selections.
__device__ __forceinline__ unsigned match_digit(unsigned digit) {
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
__device__ __forceinline__ unsigned rank_in_warp(unsigned* last, unsigned peers) {
  const unsigned up_to_own = (2U << lane_id()) - 1;
  const unsigned place = *last + __popc(peers & up_to_own);
  __syncwarp();
  if (peers <= up_to_own) *last = place;
  __syncwarp();
  return place;
}

/// Decoupled look-back: where this thread's digit starts for a tile that has `earlier` tiles before it in its row.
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
template <class Word, class Value, bool Ties, class Count>
class TileSort {
  using Item = KeyValue<Word, Value>;
  static constexpr int kItems = kItemsPerThread<Item>;
  static constexpr bool kHasValues = !std::is_void_v<Value>;
  static constexpr bool kMayNarrow = sizeof(Word) == 4 && sizeof(Count) == 4 && !Ties;

 public:
  __device__ __forceinline__ TileSort(const Pass<Word, Count>& pass, const Schedule& schedule, unsigned tile)
      : pass_(pass), job_(pass.job), schedule_(schedule) {
    const auto [row, index] = pass.tiles_per_row.divide(tile);
    row_ = static_cast<unsigned>(row);
    index_ = static_cast<int>(index);
    size_ = static_cast<int>(std::min<std::int64_t>(job_.length - index * capacity(), capacity()));
  }

  __device__ __forceinline__ void run() {
    __shared__ Count offsets[kDigits];
    unsigned* counters = reinterpret_cast<unsigned*>(dynamic_shared<Item>() + capacity());
    unsigned* own_counters = counters + warp_id() * kDigits;
    Item items[kItems];
    if (pass_.index == 0) load_inputs(items);
    else load_items(items);
#pragma unroll
    for (int i = 0; i < kDigits; i += kWarp) own_counters[i + lane_id()] = 0;
    __syncwarp();
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      // Spelt unlike `digit_of`, or the compiler would keep every digit for the ranking, and spill.
      atomicAdd(own_counters + static_cast<unsigned>(sort_key(items, i) >> pass_.shift) % kDigits, 1U);
    }
    __syncthreads();

    // The first threads each look after a digit.
    const int digit = static_cast<int>(threadIdx.x), counters_end = digit < kDigits ? blockDim.x / kWarp * kDigits : 0;
    int count = 0;
#pragma unroll 4
    for (int i = digit; i < counters_end; i += kDigits) count += static_cast<int>(counters[i]);
    volatile Count* status = pass_.statuses + (row_ * pass_.tiles_per_row.value() + index_) * kDigits + digit;
    Count start = 0;
    if (index_ == 0) {
      const Count* totals = pass_.totals + std::int64_t{row_} * pass_.totals_pitch;
      start = block_exclusive_sum(digit < kDigits ? totals[(digit + digit_of(base())) % kDigits] : 0).prefix;
    }
    if (digit < kDigits) *status = (index_ == 0 ? pass_.total_flag : Status<Count>::kOwnCount) | (start + count);
    unsigned place = block_exclusive_sum(count).prefix;
    if (digit < kDigits) offsets[digit] = start - place;
#pragma unroll 4
    for (int i = digit; i < counters_end; i += kDigits) place += std::exchange(counters[i], place - 1);
    __syncthreads();

#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      const unsigned own_digit = digit_of(sort_key(items, i));
      store_item(dynamic_shared<Item>() + rank_in_warp(own_counters + own_digit, match_digit(own_digit)), items[i]);
    }
    if (index_ > 0 && digit < kDigits) {
      start = look_back<Count>(status, index_, pass_.total_flag);
      *status = pass_.total_flag | (start + count);
      offsets[digit] += start;
    }
    __syncthreads();
    if (later_passes() == 0) store_outputs(offsets);
    else scatter(buffer_row(later_passes() - 1), offsets, job_.length, [](Item item) { return item; });
  }

 private:
  __device__ __forceinline__ int later_passes() const { return schedule_.passes - 1 - pass_.index; }
  __device__ __forceinline__ Word base() const { return static_cast<Word>(schedule_.base); }
  /// What is read by the pass that has so many after it.
  __device__ __forceinline__ Item* buffer_row(int later) const {
    return static_cast<Item*>(pass_.buffers[later % 2]) + row_ * job_.length;
  }
  template <class F>
  __device__ __forceinline__ void switch_key(F f) const {
    if constexpr (kMayNarrow) switch_bytes<std::uint64_t>(job_.keys.width, f);
    else switch_key_bytes<Word>(job_.keys.width, f);
  }

  __device__ __forceinline__ static int capacity() { return static_cast<int>(blockDim.x) * kItems; }
  /// A thread's items are at this place in the tile, and every 32 after it.
  __device__ __forceinline__ static int first_item() { return warp_id() * kWarp * kItems + lane_id(); }
  __device__ __forceinline__ std::int64_t first_position() const {
    return std::int64_t{index_} * capacity() + first_item();
  }
  __device__ __forceinline__ bool has_item(int i) const { return i * kWarp < size_ - first_item(); }

  __device__ __forceinline__ static Item load_item(const Item* from) { return load_aligned<1>(from).at[0]; }
  template <class T>
  __device__ __forceinline__ static void store_item(T* to, T item) {
    store_aligned(to, Pack<T, 1>{item});
  }

  __device__ __forceinline__ unsigned digit_of(Word key) const {
    const unsigned byte = pass_.shift / kDigitBits;
    if constexpr (sizeof(Word) == 4) return __byte_perm(key, 0, 0x4440 + byte);
    else return __byte_perm(static_cast<unsigned>(key), static_cast<unsigned>(key >> 32), byte) % kDigits;
  }
  __device__ __forceinline__ Word tied(Word key) const { return Ties ? pass_.codec.tie(key) : key; }
  /// A short tile is padded with keys that come after all others, and must not tie with NaNs.
  __device__ __forceinline__ Word sort_key(const Item (&items)[kItems], int i) const {
    return has_item(i) ? tied(items[i].key) : items[i].key;
  }

  __device__ __forceinline__ void load_items(Item (&items)[kItems]) const {
    const Item* from = buffer_row(later_passes()) + first_position();
    Item padding{};
    padding.key = ~Word{0};
#pragma unroll
    for (int i = 0; i < kItems; ++i) items[i] = has_item(i) ? load_item(from + i * kWarp) : padding;
  }

  __device__ __forceinline__ void load_inputs(Item (&items)[kItems]) const {
    const Word low = base(), padding = pass_.codec.decode(low - 1);
    switch_key([&]<class T>(T) {
      const T* from = job_.keys.template row<T>(row_) + first_position();
#pragma unroll
      for (int i = 0; i < kItems; ++i) items[i].key = has_item(i) ? static_cast<Word>(from[i * kWarp]) : padding;
    });
    if constexpr (kHasValues) {
#pragma unroll
      for (int i = 0; i < kItems; ++i) items[i].value = static_cast<Value>(first_position() + i * kWarp);
      if (job_.values) {
        switch_bytes<Value>(job_.values.width, [&]<class T>(T) {
          const T* from = job_.values.template row<T>(row_) + first_position();
#pragma unroll
          for (int i = 0; i < kItems; ++i) items[i].value = has_item(i) ? from[i * kWarp] : 0;
        });
      }
    }
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      items[i].key = pass_.codec.encode(items[i].key) - low;
      if (kHasValues && !Ties && has_item(i)) items[i].key = pass_.codec.tie(items[i].key);
    }
  }

  /// Writes `give(item)` for each of the tile's items to its position in the row, if that is before `end`.
  template <class T, class Give>
  __device__ __forceinline__ void scatter(T* to, const Count* offsets, std::int64_t end, Give give) const {
    pin_global(to);
    const auto write = [&](int place, bool checked) {
      const Item item = load_item(dynamic_shared<Item>() + place);
      const Count position = offsets[digit_of(tied(item.key))] + place;
      if (!checked || position < static_cast<Count>(end)) store_item<T>(to + position, give(item));
    };
    if (size_ == capacity() && end == job_.length) {
#pragma unroll
      for (int i = 0; i < kItems; ++i) write(first_item() + i * kWarp, false);
    } else {
#pragma unroll 2
      for (int place = threadIdx.x; place < size_; place += blockDim.x) write(place, true);
    }
  }

  __device__ __forceinline__ void store_outputs(const Count* offsets) const {
    if (job_.sorted_keys) {
      switch_key([&, low = schedule_.base]<class T>(T) {
        scatter(job_.sorted_keys.template row<T>(row_), offsets, job_.kept, [&](Item item) {
          if constexpr (sizeof(T) > sizeof(Word)) return pass_.wide_codec.decode(low + item.key);
          else return static_cast<T>(pass_.codec.decode(static_cast<Word>(low) + item.key));
        });
      });
    }
    if constexpr (kHasValues) {
      switch_bytes<std::uint64_t>(job_.sorted_values.width, [&]<class T>(T) {
        scatter(job_.sorted_values.template row<T>(row_), offsets, job_.kept,
                [](Item item) { return static_cast<T>(item.value); });
      });
    }
  }

  const Pass<Word, Count>& pass_;
  const RowSort& job_;
  const Schedule& schedule_;
  unsigned row_;
  int index_, size_;
};

template <class Word, class Value, bool Ties, class Count>
__global__ void __launch_bounds__(kLargeTileThreads, 2) onesweep_pass(const __grid_constant__ Pass<Word, Count> pass) {
  __shared__ Schedule schedule;
  if (threadIdx.x == kWarp) schedule = pass.scheduler(*pass.survey);
  unsigned tile = take_ticket(pass.ticket);
  if (schedule.passes < pass.least_passes || schedule.passes > pass.most_passes) return;
  while (tile < pass.tiles) {
    TileSort<Word, Value, Ties, Count>(pass, schedule, tile).run();
    if (gridDim.x == pass.tiles) return;
    tile = take_ticket(pass.ticket);
  }
}

}  // namespace ndops::detail::sorting::onesweep
