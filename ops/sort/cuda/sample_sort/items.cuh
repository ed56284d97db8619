// What the sample sort moves. An item is an unsigned number that orders as its key does, with the key's position below
// it if the sort is stable. Such items all differ, so any sort of them is the stable sort of the keys.
//
//   Single   a 32-bit key
//   Double   a 64-bit key, or a 32-bit key and its position
//   Triple   a 64-bit key and its position
#pragma once

#include "ops/engine/cuda/ptx.cuh"
#include "ops/engine/cuda/register_network.cuh"
#include "ops/sort/cuda/algorithms.cuh"

namespace ndops::detail::sorting::sample_sort {

using Single = std::uint32_t;
using Double = std::uint64_t;
struct Triple {
  Double key;
  Single position;

  __device__ __forceinline__ unsigned __int128 joined() const {
    return static_cast<unsigned __int128>(key) << 32 | position;
  }
  __device__ __forceinline__ bool operator<(Triple other) const { return joined() < other.joined(); }
  __device__ __forceinline__ Triple operator~() const { return {~key, ~position}; }
  __device__ __forceinline__ Triple operator-(Triple other) const {
    const auto difference = joined() - other.joined();
    return {static_cast<Double>(difference >> 32), static_cast<Single>(difference)};
  }
};

template <class Item>
inline constexpr bool kIsTriple = std::is_same_v<Item, Triple>;
/// In an ItemArray.
template <class Item>
inline constexpr int kItemBytes = kIsTriple<Item> ? 12 : sizeof(Item);

/// Items in global or shared memory. Triples lie in two planes, so that they need no padding.
template <class Item>
struct ItemArray {
  Item* items;

  ItemArray() = default;
  __host__ __device__ __forceinline__ ItemArray(void* memory, std::int64_t /*capacity*/)
      : items(static_cast<Item*>(memory)) {}
  __device__ __forceinline__ Item operator[](unsigned i) const { return items[i]; }
  __device__ __forceinline__ void set(unsigned i, Item item) const { items[i] = item; }
  template <class F>
  __device__ __forceinline__ void for_each_plane(ItemArray other, F f) const {
    f(items, other.items);
  }
};
template <>
struct ItemArray<Triple> {
  Double* keys;
  Single* positions;

  ItemArray() = default;
  __host__ __device__ __forceinline__ ItemArray(void* memory, std::int64_t capacity)
      : keys(static_cast<Double*>(memory)), positions(reinterpret_cast<Single*>(keys + capacity)) {}
  __device__ __forceinline__ Triple operator[](unsigned i) const { return {keys[i], positions[i]}; }
  __device__ __forceinline__ void set(unsigned i, Triple item) const {
    keys[i] = item.key;
    positions[i] = item.position;
  }
  template <class F>
  __device__ __forceinline__ void for_each_plane(ItemArray other, F f) const {
    f(keys, other.keys);
    f(positions, other.positions);
  }
};

/// `first ? a : b`, in PTX, or the compiler would branch, or see a minimum and a maximum and compare twice.
__device__ __forceinline__ Single choose(bool first, Single a, Single b) {
  asm("{.reg .pred p; setp.ne.u32 p, %2, 0; selp.b32 %0, %0, %1, p;}" : "+r"(a) : "r"(b), "r"(Single{first}));
  return a;
}
__device__ __forceinline__ Double choose(bool first, Double a, Double b) {
  asm("{.reg .pred p; setp.ne.u32 p, %2, 0; selp.b64 %0, %0, %1, p;}" : "+l"(a) : "l"(b), "r"(Single{first}));
  return a;
}
__device__ __forceinline__ Triple choose(bool first, Triple a, Triple b) {
  return {choose(first, a.key, b.key), choose(first, a.position, b.position)};
}

template <class Item>
__device__ __forceinline__ Item lesser(Item a, Item b) {
  if constexpr (sizeof(Item) == 4) return min(a, b);
  else return choose(b < a, b, a);
}
template <class Item>
__device__ __forceinline__ Item greater(Item a, Item b) {
  if constexpr (sizeof(Item) == 4) return max(a, b);
  else return choose(b < a, a, b);
}

/// One word moves by a selection, and the other by a multiplication.
__device__ __forceinline__ void swap_if(bool swap, Single& a, Single& b) {
  const Single first = choose(swap, b, a);
  copy_if(swap, b, a);
  a = first;
}
__device__ __forceinline__ void swap_if(bool swap, Double& a, Double& b) {
  auto a_low = static_cast<Single>(a), a_high = static_cast<Single>(a >> 32);
  auto b_low = static_cast<Single>(b), b_high = static_cast<Single>(b >> 32);
  swap_if(swap, a_low, b_low);
  swap_if(swap, a_high, b_high);
  asm("mov.b64 %0, {%1, %2};" : "=l"(a) : "r"(a_low), "r"(a_high));
  asm("mov.b64 %0, {%1, %2};" : "=l"(b) : "r"(b_low), "r"(b_high));
}
__device__ __forceinline__ void swap_if(bool swap, Triple& a, Triple& b) {
  swap_if(swap, a.key, b.key);
  swap_if(swap, a.position, b.position);
}

template <class Item>
__device__ __forceinline__ void put_in_order(Item& a, Item& b) {
  if constexpr (sizeof(Item) == 4) b = max(std::exchange(a, min(a, b)), b);
  else swap_if(b < a, a, b);
}

/// The highest of a warp's items, found a word at a time.
__device__ __forceinline__ Single warp_highest(Single item) { return warp_max(item); }
__device__ __forceinline__ Double warp_highest(Double item) {
  const Single top = warp_max(static_cast<Single>(item >> 32));
  return Double{top} << 32 | warp_max(item >> 32 == top ? static_cast<Single>(item) : 0);
}
__device__ __forceinline__ Triple warp_highest(Triple item) {
  const Double key = warp_highest(item.key);
  return {key, warp_max(item.key == key ? item.position : 0)};
}

template <class Item>
__device__ __forceinline__ Single low_word(Item item) {
  if constexpr (kIsTriple<Item>) return item.position;
  else return static_cast<Single>(item);
}

/// The top 32 bits of `item << shift`.
template <class Item>
__device__ __forceinline__ Single top_word(Item item, int shift) {
  if constexpr (kIsTriple<Item>) {
    return top_word(choose(shift < 32, item.key, item.key << 32 | item.position), shift < 32 ? shift : shift - 32);
  } else {
    return static_cast<Single>(item << shift >> (8 * sizeof(Item) - 32));
  }
}

template <class Item>
__device__ __forceinline__ Item from_top_word(Single word) {
  if constexpr (kIsTriple<Item>) return {Double{word} << 32, 0};
  else return Item{word} << (8 * sizeof(Item) - 32);
}

/// Linear interpolation of the items from `low` to `high` onto equal cells. It never decreases, which is all that a
/// right result needs.
template <class Item>
class Interpolation {
 public:
  Interpolation() = default;
  __device__ __forceinline__ Interpolation(Item low, Item high, int cells)
      : low_(low), high_(high), shift_(leading_zeros(high - low)) {
    scale_ = static_cast<Single>(__fdividef(cells * 0x1p32F, offset(high) | 1U << 31)) - 1;
  }

  __device__ __forceinline__ unsigned cell(Item item) const { return __umulhi(offset(item), scale_); }
  /// The same, for an item that may be out of the range.
  __device__ __forceinline__ unsigned nearest_cell(Item item) const {
    if constexpr (sizeof(Item) == 4) return cell(min(max(item, low_), high_));
    else return __umulhi(choose(item < low_, 0U, choose(high_ < item, offset(high_), offset(item))), scale_);
  }

 private:
  /// The last bit is taken as set.
  __device__ __forceinline__ static int leading_zeros(Single item) { return __clz(item | 1); }
  __device__ __forceinline__ static int leading_zeros(Double item) { return __clzll(item | 1); }
  __device__ __forceinline__ static int leading_zeros(Triple item) {
    return item.key != 0 ? __clzll(item.key) : 64 + leading_zeros(item.position);
  }
  __device__ __forceinline__ Single offset(Item item) const { return top_word<Item>(item - low_, shift_); }

  Item low_, high_;
  int shift_;
  Single scale_;
};

}  // namespace ndops::detail::sorting::sample_sort
