// Scatters in which the last write wins. An atomic maximum leaves the number of the last visit at each place, and a
// second kernel then moves that visit's value. Those winners are kept in an array like x, or in a hash table if the
// indices are few, so that the cost in place follows the number of indices.
#include <ndops/type_switch.hpp>

#include "ops/engine/copy.hpp"
#include "ops/engine/cuda/keyed_visits.cuh"
#include "ops/engine/cuda/map.cuh"
#include "ops/engine/cuda/visit.cuh"
#include "ops/index/cuda/tuning.hpp"
#include "ops/index/helpers.hpp"

namespace ndops::detail {
namespace {

// A key is a C-order position in x. A winner is 1 more than a visit's number, so that 0 is none.

/// Writes one value, for which it cannot matter which visit wins.
struct StoreSame {
  __device__ __forceinline__ void operator()(std::int64_t key, std::int64_t /*winner*/) const {
    store_value(out, dtype, places(key)[0], value != nullptr ? load_value<std::int64_t>(value, dtype, 0) : bits);
  }

  void* out;
  /// The unsigned dtype of that width.
  DType dtype;
  /// Null if the value came from the host, as `bits`.
  const void* value;
  std::uint64_t bits;
  DeviceLoop<1> places;
};

struct ClaimInArray {
  __device__ __forceinline__ void operator()(std::int64_t key, std::int64_t winner) const {
    atomicMax(winners + key, static_cast<unsigned>(winner));
  }
  unsigned* winners;
};

template <class T>
struct WinnerOrOld {
  __device__ __forceinline__ T operator()(unsigned winner, T old) const {
    return winner != 0 ? values[sources(winner - 1)[0]] : old;
  }
  const T* values;
  DeviceLoop<1> sources;
};

struct alignas(16) Slot {
  /// 1 more than the key, so that 0 is none.
  unsigned long long owner, winner;
};

/// Open addressing with linear probing, in a table that is at most half full.
struct ClaimInTable {
  __device__ __forceinline__ void operator()(std::int64_t key, std::int64_t winner) const {
    const unsigned long long own = key + 1;
    for (std::uint64_t slot = __umul64hi(mixed_bits(own), slots);; slot = slot + 1 < slots ? slot + 1 : 0) {
      if (const auto owner = atomicCAS(&table[slot].owner, 0, own); owner != 0 && owner != own) continue;
      atomicMax(&table[slot].winner, static_cast<unsigned long long>(winner));
      return;
    }
  }
  Slot* table;
  std::uint64_t slots;
};

template <class T>
struct WriteSlot {
  __device__ __forceinline__ void operator()(const Offsets<1>& /*at*/, std::int64_t number) const {
    const Slot slot = table[number];
    if (slot.owner != 0) out[places(slot.owner - 1)[0]] = values[sources(slot.winner - 1)[0]];
  }
  const Slot* table;
  T* out;
  const T* values;
  DeviceLoop<1> places, sources;
};

}  // namespace

void helpers::put(Cuda launch, const PutJob& job) {
  const auto& [out, x, axis, shape, index_layout, indices, values] = job;
  const ShapeInfo positions(out.shape());
  const Loop<2> loop = loop_over(broadcast_layout(index_layout, shape), starts_along(positions, axis, shape)).merged();
  const KeyedVisits visits{loop.size(), positions.stride(axis), indices, loop};
  const Loop<1> places = loop_over(out.layout).merged();
  const Loop<1> sources = loop_over(broadcast_layout(values.layout, shape)).merged();
  if (visits.size == 0) return copy_or_cast(launch, out, x);
  // A block that takes only as many rows as its cache holds updates memory in order, and so coalesced.
  const std::int64_t local = visits.key_stride == 1 ? KeyCache::kLines / positions.extent(axis) * shape[axis] : 0;

  switch_width(out.dtype, [&]<class T>(T) {
    if (values.size() == 1) {
      copy_or_cast(launch, out, x);
      combine_visits<Combined::last>(launch, visits,
                                     StoreSame{out.data, dtype_of<T>, values.on_host ? nullptr : values.data,
                                               values.on_host ? *values.as<T>() : T{}, places},
                                     local);
    } else if (visits.size <= UINT32_MAX && out.size() / indexing::kPlacesPerIndex <= visits.size) {
      const Operand winners{{DType::uint32, positions}, zeroed_scratch<unsigned>(launch, out.size())};
      combine_visits<Combined::last>(launch, visits, ClaimInArray{winners.as<unsigned>()}, local);
      map<T, unsigned, T>(launch, WinnerOrOld<T>{values.as<T>(), sources}, out, winners, x);
    } else {
      Loop<1> slots;
      slots.add({2 * std::min(visits.size, out.size())});
      Slot* table = zeroed_scratch<Slot>(launch, slots.size());
      combine_visits<Combined::last>(launch, visits, ClaimInTable{table, static_cast<std::uint64_t>(slots.size())});
      copy_or_cast(launch, out, x);
      visit_all(launch, slots, WriteSlot<T>{table, out.as<T>(), values.as<T>(), places, sources});
    }
  });
}

}  // namespace ndops::detail
