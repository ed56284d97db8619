// Makes items of a row's keys, and the row's outputs of sorted items.
#pragma once

#include "ops/sort/cuda/sample_sort/items.cuh"

namespace ndops::detail::sorting::sample_sort {

template <class Item>
class RowIo {
 public:
  RowIo() = default;
  explicit RowIo(const RowSort& job) : job_(job), position_shift_(32 - ceil_log2(job.length)) {
    if (job.keys.width == 4) single_codec_ = {job.dtype, job.descending};
    else double_codec_ = {job.dtype, job.descending};
  }

  __host__ __device__ __forceinline__ unsigned length() const { return static_cast<unsigned>(job_.length); }
  __device__ __forceinline__ unsigned kept() const { return static_cast<unsigned>(job_.kept); }
  __device__ __forceinline__ bool has_positions() const {
    return kIsTriple<Item> || (sizeof(Item) == 8 && job_.keys.width == 4);
  }

  /// Sets item i from the key at `position(i)`.
  template <int N, class Position>
  __device__ __forceinline__ void load(Item (&items)[N], Position position) const {
    switch_codec([&]<class Word>(const KeyCodec<Word>& codec) {
#pragma unroll
      for (int i = 0; i < N; ++i) {
        const unsigned at = position(i);
        const Word bits = job_.keys.row<Word>(0)[at];
        if constexpr (std::is_same_v<Word, Item>) items[i] = codec.encode(bits);
        else if constexpr (kIsTriple<Item>) items[i] = {codec.ordered_key(bits), at << position_shift_};
        else items[i] = Double{codec.ordered_key(bits)} << 32 | at << position_shift_;
      }
    });
  }

  /// Writes items to the outputs. `for_each_item(f)` calls `f(item, offset, wanted)`, and a wanted one goes to position
  /// `start + offset`. The others, which may be anything, spare the caller a branch.
  template <class ForEachItem>
  __device__ __forceinline__ void store(int start, ForEachItem for_each_item) const {
    const auto write = [&]<class T>(T* to, auto element) {
      to += start;
      pin_global(to);
      for_each_item([&](Item item, int offset, bool wanted) {
        Wrapping<T> bits = element(item, wanted);
        pin(bits);
        if (wanted) to[offset] = static_cast<T>(bits);
      });
    };
    const auto position = [&](Item sorted, bool = true) { return low_word(sorted) >> position_shift_; };
    switch_codec([&]<class Word>(const KeyCodec<Word>& codec) {
      if constexpr (std::is_same_v<Word, Item>) {
        write(job_.sorted_keys.row<Word>(0), [&](Word key, bool) { return codec.decode(key); });
      } else {
        if (job_.sorted_keys) {
          write(job_.sorted_keys.row<Word>(0), [&](Item sorted, bool wanted) {
            Word key;
            if constexpr (kIsTriple<Item>) key = sorted.key;
            else key = top_word(sorted, 0);
            // A key that ties with its neighbour, as zeros and NaNs do, has lost its own bits.
            const bool tied = codec.tie(key - 1) == key || codec.tie(key + 1) == key;
            return wanted && tied ? __ldg(job_.keys.row<Word>(0) + position(sorted)) : codec.decode(key);
          });
        }
        if (!job_.values) {
          if (job_.sorted_values.width == 4) write(job_.sorted_values.row<Single>(0), position);
          else write(job_.sorted_values.row<Double>(0), position);
        } else if constexpr (kIsTriple<Item>) {
          switch_bytes<Double>(job_.values.width, [&]<class T>(T) {
            write(job_.sorted_values.row<T>(0), [&](Item sorted, bool wanted) {
              return wanted ? __ldg(job_.values.row<T>(0) + position(sorted)) : T{};
            });
          });
        }
      }
    });
  }

  /// A sort in place has put its items over its keys. The whole grid turns them back into keys, in their new order.
  __device__ __forceinline__ void restore_keys() const {
    if (job_.keys.data != job_.sorted_keys.data) return;
    switch_codec([&]<class Word>(const KeyCodec<Word>& codec) {
      Word* keys = job_.keys.row<Word>(0);
      for (std::int64_t i = thread_in_grid(); i < job_.length; i += gridDim.x * blockDim.x)
        keys[i] = codec.decode(keys[i]);
    });
  }

 private:
  template <class F>
  __device__ __forceinline__ void switch_codec(F f) const {
    if constexpr (std::is_same_v<Item, Single>) f(single_codec_);
    else if constexpr (kIsTriple<Item>) f(double_codec_);
    else if (has_positions()) f(single_codec_);
    else f(double_codec_);
  }

  RowSort job_{};
  KeyCodec<Single> single_codec_;
  KeyCodec<Double> double_codec_;
  /// Stretches positions over 32 bits, so that ties spread evenly between neighbouring keys.
  int position_shift_ = 0;
};

}  // namespace ndops::detail::sorting::sample_sort
