// Moves a block's short lanes between global memory and the slots of its warps' networks.
//
// A lane is padded to a power of two of slots, so a slot's number is the bits of its lane and those of its position.
// A thread moves 32 elements. Going "along", the threads of a warp take neighbouring positions; going "across", those
// of a block take neighbouring lanes. Either way each bit of an element's number moves it a fixed distance in memory.
#pragma once

#include "ops/common/cuda/indexing.cuh"
#include "ops/common/cuda/ptx.cuh"
#include "ops/sort/cuda/algorithms.cuh"
#include "ops/sort/cuda/lines.cuh"

namespace ndops::sorting {

/// Where a block keeps a slot. Its warps' cells are staggered, for the sake of going across.
__host__ __device__ constexpr int cell_of(int slot) {
  return slot + slot / kLine * (kLinePitch - kLine) + slot / kWarpSlots * 4;
}

class SlotWalk {
 public:
  SlotWalk() = default;
  /// For the first `length` elements of lanes that are `lane_stride` apart.
  SlotWalk(const Operand& array, int length, std::int64_t stride, std::int64_t lane_stride, int log_slots, int threads)
      : data_(array.data),
        width_(size_of(array.dtype)),
        length_(length),
        stride_(stride),
        lane_stride_(lane_stride),
        across_(Loop<1>::pace(lane_stride) < Loop<1>::pace(stride)),
        log_slots_(log_slots),
        log_threads_(ceil_log2(threads)),
        log_lanes_(log_threads_ + kItemBits - log_slots) {
    std::int64_t offset = 0;
    for (int bit = 0, cell = 0; bit < kItemBits; ++bit) {
      const int slot = slot_of(0, 1 << bit);
      offset_steps_[bit] = (offset_of(slot) - offset) * width_;
      cell_steps_[bit] = cell_of(slot) - cell;
      offset += offset_of(slot);
      cell += cell_of(slot);
    }
    fast_bits_ = std::max(across_ ? log_lanes_ - log_threads_ : log_slots - kItemBits, 0);
    for (int i = 0; i < kLine; i += 1 << fast_bits_) repeat_ |= 1U << i;
  }

  __host__ __device__ explicit operator bool() const { return data_ != nullptr; }
  __device__ __forceinline__ int width() const { return width_; }

  /// The first of a block's lanes, counted from `batch_offset`, and how many there are.
  struct Place {
    std::int64_t batch_offset, first_lane;
    int lanes;
  };

  /// Sets each of this thread's cells to `convert(element)`, where `padding` stands for a missing element.
  template <class T, class Cell, class Convert>
  __device__ __forceinline__ void load(const Place& place, Cell* cells, Cell padding, Convert convert) const {
    constexpr int kHeld = kLine / ceil_div(sizeof(T), 4);
    const unsigned live = live_items(place.lanes);
    const std::byte* from = start(place);
    cells += cell_of(slot_of(threadIdx.x, 0));
#pragma unroll
    for (int first = 0; first < kLine; first += kHeld) {
      Cell held[kHeld];
#pragma unroll
      for (int i = first; i < first + kHeld; from += offset_steps_[step_after(i++)]) {
        held[i - first] = has_bits(live, 1U << i) ? *reinterpret_cast<const T*>(from) : padding;
      }
#pragma unroll
      for (Cell& element : held) pin(element);
#pragma unroll
      for (int i = first; i < first + kHeld; cells += cell_steps_[step_after(i++)]) *cells = convert(held[i - first]);
    }
  }

  /// Sets each of this thread's elements to `convert(its cell)`.
  template <class T, class Convert>
  __device__ __forceinline__ void store(const Place& place, const unsigned* cells, Convert convert) const {
    constexpr int kHeld = 8;
    const unsigned live = live_items(place.lanes);
    std::byte* to = start(place);
    cells += cell_of(slot_of(threadIdx.x, 0));
#pragma unroll
    for (int first = 0; first < kLine; first += kHeld) {
      Wrapping<T> held[kHeld];
#pragma unroll
      for (int i = first; i < first + kHeld; cells += cell_steps_[step_after(i++)]) held[i - first] = convert(*cells);
#pragma unroll
      for (auto& element : held) pin(element);
#pragma unroll
      for (int i = first; i < first + kHeld; to += offset_steps_[step_after(i++)]) {
        if (has_bits(live, 1U << i)) *reinterpret_cast<T*>(to) = static_cast<T>(held[i - first]);
      }
    }
  }

 private:
  static constexpr int kItemBits = 5;

  /// The bit that counting on from `item` sets.
  __host__ __device__ static constexpr int step_after(int item) {
    return item % 2 == 0 ? 0 : item % 4 == 1 ? 1 : item % 8 == 3 ? 2 : item % 16 == 7 ? 3 : 4;
  }

  __host__ __device__ __forceinline__ int slot_of(int thread, int item) const {
    if (!across_) return thread / kWarp * kWarpSlots + item * kWarp + thread % kWarp;
    const int number = item << log_threads_ | thread;
    return (number & ((1 << log_lanes_) - 1)) << log_slots_ | number >> log_lanes_;
  }
  __host__ __device__ __forceinline__ int position_of(int slot) const { return slot & ((1 << log_slots_) - 1); }
  __host__ __device__ __forceinline__ std::int64_t offset_of(int slot) const {
    return (slot >> log_slots_) * lane_stride_ + position_of(slot) * stride_;
  }

  __device__ __forceinline__ std::byte* start(const Place& place) const {
    const std::int64_t offset =
        place.batch_offset + place.first_lane * lane_stride_ + offset_of(slot_of(threadIdx.x, 0));
    return static_cast<std::byte*>(data_) + offset * width_;
  }

  /// A bit for each of this thread's items that is an element. An item's fast bits step through one of position and
  /// lane, and its slow bits through the other.
  __device__ __forceinline__ unsigned live_items(int lanes) const {
    const int slot = slot_of(threadIdx.x, 0);
    const auto steps = [](int room, int log_step) {
      return min((max(room, 0) + (1 << log_step) - 1) >> log_step, kLine);
    };
    const int positions = steps(length_ - position_of(slot), across_ ? max(log_threads_ - log_lanes_, 0) : kItemBits);
    lanes = steps(lanes - (slot >> log_slots_), across_ ? log_threads_ : max(kItemBits - log_slots_, 0));
    const auto ones = [](int count) { return count >= kLine ? ~0U : (1U << count) - 1; };
    return ones(across_ ? lanes : positions) * repeat_ & ones((across_ ? positions : lanes) << fast_bits_);
  }

  void* data_ = nullptr;
  int width_ = 0, length_ = 0;
  std::int64_t stride_ = 0, lane_stride_ = 0;
  bool across_ = false;
  int log_slots_ = 0, log_threads_ = 0, log_lanes_ = 0, fast_bits_ = 0;
  unsigned repeat_ = 0;
  std::int64_t offset_steps_[kItemBits] = {};
  int cell_steps_[kItemBits] = {};
};

}  // namespace ndops::sorting
