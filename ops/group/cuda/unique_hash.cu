// unique by a hash table, for arrays with few distinct values.
//
// 1. Insert every ordered key, and note its slot. With too many distinct ones, give up.
// 2. Sort only the distinct keys, which gives each slot its group's number.
// 3. Gather each element's group, and count the groups and find their first elements on the way.
//
// Where a key lands in the table varies from run to run, but no output depends on it.
#include <ndops/type_switch.hpp>

#include "ops/element/key_codec.hpp"
#include "ops/engine/cuda/keyed_visits.cuh"
#include "ops/engine/cuda/occupancy.cuh"
#include "ops/engine/cuda/visit.cuh"
#include "ops/group/helpers.hpp"
#include "ops/group/tuning.hpp"
#include "ops/sort/helpers.hpp"

namespace ndops::detail {
namespace {

using namespace grouping;
using Key = unsigned long long;

constexpr unsigned kNone = ~0U;
/// The keys in one sector of the table.
constexpr int kBucketKeys = 4;

// These two keep what is used only once from pushing the table out of L2. Clang lacks the intrinsics on the host.
template <class T>
__device__ __forceinline__ T load_streaming(const T* from) {
#ifdef __CUDA_ARCH__
  return __ldcs(from);
#else
  return *from;
#endif
}

template <class T>
__device__ __forceinline__ void store_streaming(T* to, T value) {
#ifdef __CUDA_ARCH__
  __stcs(to, value);
#else
  *to = value;
#endif
}

struct Progress {
  unsigned distinct, gave_up, saw_zero, listed;
};

/// Open addressing, with linear probing over buckets. An empty slot holds 0, so that key has the slot after the others.
struct HashTable {
  /// A slot is written once, so a stale read from L1 is safe, and nearly every element gets by with that one read.
  __device__ __forceinline__ unsigned find_or_claim(Key key, bool& is_new) const {
    if (key == 0) {
      is_new = progress->saw_zero == 0 && atomicExch(&progress->saw_zero, 1) == 0;
      return slots;
    }
    const auto hash = static_cast<unsigned>(mixed_bits(key));
    for (unsigned probe = 0; probe < kMaxProbes; ++probe) {
      const unsigned first = (hash + probe) * kBucketKeys & (slots - 1);
      const auto* halves = reinterpret_cast<const ulonglong2*>(keys + first);
      const ulonglong2 low = halves[0], high = halves[1];
      if (low.x == key || low.y == key) return first + (low.x == key ? 0 : 1);
      if (high.x == key || high.y == key) return first + (high.x == key ? 2 : 3);
      for (int i = low.x == 0 ? 0 : low.y == 0 ? 1 : high.x == 0 ? 2 : high.y == 0 ? 3 : 4; i < kBucketKeys; ++i) {
        const Key owner = atomicCAS(keys + first + i, 0, key);
        is_new = owner == 0;
        if (owner == 0 || owner == key) return first + i;
      }
      if (probe % 8 == 7 && has_given_up()) return kNone;
    }
    progress->gave_up = 1;
    return kNone;
  }

  /// Counts a warp's new keys. Returns false, to all its lanes, if there are now too many.
  __device__ __forceinline__ bool count(bool is_new) const {
    const int added = __popc(__ballot_sync(kWholeWarp, is_new));
    if (added == 0) return true;
    const bool is_full = lane_id() == 0 && atomicAdd(&progress->distinct, added) + added > capacity;
    if (is_full) progress->gave_up = 1;
    return __any_sync(kWholeWarp, is_full) == 0;
  }

  __device__ __forceinline__ bool has_given_up() const { return __ldcg(&progress->gave_up) != 0; }

  Key* keys;
  /// A power of two, and the most distinct keys that are taken.
  unsigned slots, capacity;
  Progress* progress;
};

// Hash insertion with warp aggregation: only the last lane of a run of equal keys probes.
template <class T>
__global__ void __launch_bounds__(kInsertThreads) insert_keys(const HashTable table, const T* x, unsigned size,
                                                              const KeyCodec<Wrapping<T>> codec, unsigned* slot_of) {
  if (__syncthreads_or(threadIdx.x == 0 && table.has_given_up()) != 0) return;
  const unsigned first = blockIdx.x * kInsertsInFlight * kInsertThreads + threadIdx.x;
  T elements[kInsertsInFlight];
#pragma unroll
  for (int u = 0; u < kInsertsInFlight; ++u)
    elements[u] = load_streaming(x + min(first + u * kInsertThreads, size - 1));
#pragma unroll
  for (int u = 0; u < kInsertsInFlight; ++u) {
    const Key key = codec.ordered_key(elements[u]);
    const bool probes = run_ending_here(key) != 0;
    const int prober = lane_id() + __ffs(__ballot_sync(kWholeWarp, probes) >> lane_id()) - 1;
    bool is_new = false;
    const unsigned slot = __shfl_sync(kWholeWarp, probes ? table.find_or_claim(key, is_new) : 0, prober);
    if (!table.count(is_new)) return;
    if (first + u * kInsertThreads < size) store_streaming(slot_of + first + u * kInsertThreads, slot);
  }
}

/// Stream compaction of the table, in no order.
struct ListKey {
  __device__ __forceinline__ void operator()(const Offsets<1>& /*at*/, std::int64_t slot) const {
    const Key key = slot < table.slots ? table.keys[slot] : 0;
    if (slot < table.slots ? key == 0 : table.progress->saw_zero == 0) return;
    const unsigned number = atomicAdd(&table.progress->listed, 1);
    keys[number] = key;
    slots[number] = static_cast<unsigned>(slot);
  }

  HashTable table;
  Key* keys;
  unsigned* slots;
};

/// What is known of the key in a slot: its group's number, and the lowest position at which it has been seen.
struct alignas(8) Group {
  unsigned number, first;
};

struct Groups {
  const unsigned* sorted_slots;
  Group* by_slot;
  unsigned long long* counts;
};

struct OpenGroup : Groups {
  __device__ __forceinline__ void operator()(const Offsets<1>& /*at*/, std::int64_t number) const {
    by_slot[sorted_slots[number]] = {static_cast<unsigned>(number), kNone};
    counts[number] = 0;
  }
};

// A gather, and a histogram with warp aggregation and a cache of the popular groups.
__global__ void __launch_bounds__(kThreads, resident_blocks(kThreads, 2))
    write_inverse(const Groups groups, const unsigned* slot_of, unsigned size, std::int64_t* inverse) {
  __shared__ KeyCache cache;
  __shared__ unsigned counts[KeyCache::kLines], firsts[KeyCache::kLines];
  for (int line = threadIdx.x; line < KeyCache::kLines; line += kThreads) {
    cache.owners[line] = KeyCache::kFree;
    firsts[line] = kNone;
    counts[line] = 0;
  }
  __syncthreads();
  constexpr unsigned kTile = kRanksInFlight * kThreads;
  for (unsigned tile = blockIdx.x * kTile; tile < size; tile += gridDim.x * kTile) {
    const unsigned start = tile + threadIdx.x;
    unsigned slots[kRanksInFlight];
    Group seen[kRanksInFlight];
#pragma unroll
    for (int u = 0; u < kRanksInFlight; ++u)
      slots[u] = start + u * kThreads < size ? load_streaming(slot_of + start + u * kThreads) : kNone;
#pragma unroll
    for (int u = 0; u < kRanksInFlight; ++u) seen[u] = slots[u] != kNone ? groups.by_slot[slots[u]] : Group{};
#pragma unroll
    for (int u = 0; u < kRanksInFlight; ++u) {
      const unsigned position = start + u * kThreads, run = run_ending_here(slots[u]), first = position + 1 - run;
      if (slots[u] == kNone) continue;
      store_streaming(inverse + position, std::int64_t{seen[u].number});
      if (run == 0) continue;
      if (const int line = cache.line_of(seen[u].number); line >= 0) {
        atomicAdd(counts + line, run);
        atomicMin(firsts + line, first);
      } else {
        atomicAdd(groups.counts + seen[u].number, run);
        if (first < seen[u].first) atomicMin(&groups.by_slot[slots[u]].first, first);
      }
    }
  }
  __syncthreads();
  for (int line = threadIdx.x; line < KeyCache::kLines; line += kThreads) {
    if (counts[line] == 0) continue;
    atomicAdd(groups.counts + cache.owners[line], counts[line]);
    atomicMin(&groups.by_slot[groups.sorted_slots[cache.owners[line]]].first, firsts[line]);
  }
}

/// A group's value has the bits of its first element.
template <class T>
struct WriteFirst : Groups {
  __device__ __forceinline__ void operator()(const Offsets<1>& /*at*/, std::int64_t number) const {
    const unsigned first = by_slot[sorted_slots[number]].first;
    first_indices[number] = first;
    values[number] = x[first];
  }

  const T* x;
  T* values;
  std::int64_t* first_indices;
};

HashTable make_table(Cuda launch, std::int64_t size) {
  const std::int64_t slots = std::min(std::int64_t{2} << ceil_log2(size + 1), kMaxSlots);
  const std::int64_t capacity = std::min(std::max(size / kElementsPerValue, kFewValues), slots / 4 * 3);
  // The progress follows the keys, so that one call clears both.
  const std::size_t bytes = slots * sizeof(Key) + sizeof(Progress);
  auto* keys = static_cast<Key*>(launch->workspace(bytes));
  check_cuda(cudaMemsetAsync(keys, 0, bytes, launch->stream()), "clearing scratch memory");
  return {keys, static_cast<unsigned>(slots), static_cast<unsigned>(capacity),
          reinterpret_cast<Progress*>(keys + slots)};
}

}  // namespace

bool helpers::unique_by_hashing(Cuda launch, const Operand& x) {
  if (x.size() < kMinHashed || x.size() > INT32_MAX) return false;
  const ScratchScope scope(*launch);
  const auto size = static_cast<unsigned>(x.size());
  const HashTable table = make_table(launch, size);
  auto* slot_of = launch->scratch<unsigned>(size);
  switch_width(x.dtype, [&]<class T>(T) {
    launch_kernel(launch, insert_keys<T>, {ceil_div(x.size(), kInsertsInFlight * kInsertThreads), kInsertThreads},
                  table, x.as<T>(), size, {x.dtype, false}, slot_of);
  });
  const Progress progress = read_back(launch, table.progress);
  if (progress.gave_up != 0) return false;

  const Shape distinct{std::int64_t{progress.distinct}};
  const Operand keys = launch->scratch(DType::uint64, distinct), slots = launch->scratch(DType::uint32, distinct);
  visit_all(launch, counted_loop(std::int64_t{table.slots} + 1), ListKey{table, keys.as<Key>(), slots.as<unsigned>()});
  sort(launch, {keys, 0, false, &keys, &slots, &slots});

  const Operand &values = launch->resolve_output(0, distinct), &first_indices = launch->resolve_output(1, distinct);
  const Operand &inverse = launch->resolve_output(2, x.shape()), &counts = launch->resolve_output(3, distinct);
  const Groups groups{slots.as<unsigned>(), launch->scratch<Group>(table.slots + 1), counts.as<unsigned long long>()};
  const Loop<1> each_group = loop_over(keys.layout);
  visit_all(launch, each_group, OpenGroup{groups});
  const std::int64_t tiles = ceil_div(x.size(), kRanksInFlight * kThreads);
  launch_kernel(launch, write_inverse, {std::min<std::int64_t>(tiles, 2 * device_limits().multiprocessors), kThreads},
                groups, slot_of, size, inverse.as<std::int64_t>());
  switch_width(x.dtype, [&]<class T>(T) {
    visit_all(launch, each_group, WriteFirst<T>{groups, x.as<T>(), values.as<T>(), first_indices.as<std::int64_t>()});
  });
  return true;
}

}  // namespace ndops::detail
