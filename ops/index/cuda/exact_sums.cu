// scatter_add by privatisation. Each block adds its terms exactly, in shared memory (accumulators.cuh), and every other
// addition is made in an order that the input alone fixes, so float sums repeat.
//
// If the places all fit one block, the terms are read once. Otherwise they are first partitioned (partition.cuh).
#include "ops/engine/copy.hpp"
#include "ops/engine/cuda/visit.cuh"
#include "ops/engine/staging.hpp"
#include "ops/index/cuda/accumulators.cuh"
#include "ops/index/cuda/exact_sums.cuh"
#include "ops/index/cuda/partition.cuh"

namespace ndops::detail::indexing {
namespace {

constexpr int kDirectQuads = 2, kDirectTile = 4 * kDirectQuads * kSumThreads;

// Privatisation in one pass. Each block sums a fixed set of tiles, and writes a table of totals. Spare slots hold up to
// 32 replicas of each place, chosen by lane, which spares bank conflicts and contention for popular places.
template <class T>
__global__ void __launch_bounds__(kSumThreads, 1)
    sum_directly(const __grid_constant__ Terms terms, const __grid_constant__ Places places, int slots,
                 int replica_bits, Total<T>* tables) {
  const unsigned replicas = 1 << replica_bits, replica = threadIdx.x & (replicas - 1);
  Accumulators<T> sums(dynamic_shared<unsigned>(), slots);
  sums.tracks_zeros = places.have_minus_zero<T>(0, places.size);
  for (unsigned first = blockIdx.x * kDirectTile; first < terms.size; first += gridDim.x * kDirectTile) {
    Quad<T> quads[kDirectQuads];
    terms.load_tile(first, quads);
#pragma unroll
    for (Quad<T>& quad : quads) {
      merge_runs(quad);
#pragma unroll
      for (unsigned& key : quad.keys) key = key != kNoKey ? key << replica_bits | replica : kNoKey;
      sums.add(quad);
    }
  }
  __syncthreads();
  for (int slot = threadIdx.x; slot < slots; slot += kSumThreads) {
    Total<T> sum = sums.read(slot);
    for (int distance = 1; distance < replicas; distance *= 2) sum += __shfl_xor_sync(kWholeWarp, sum, distance);
    const unsigned key = slot >> replica_bits;
    if (replica == 0 && key < places.size) tables[blockIdx.x * places.size + key] = sum;
  }
}

template <class T>
struct AddTables {
  __device__ __forceinline__ void operator()(const Offsets<1>& /*at*/, std::int64_t key) const {
    places.add<T>(key, sum_of_tables<T>(tables + key, count, places.size));
  }

  const Total<T>* tables;
  int count;
  Places places;
};

/// A batch of a task's segments that are not empty, as if they were laid end to end.
struct alignas(16) Segments {
  /// Sentinels follow the last.
  unsigned starts[kSegmentBatch + kWarp + 1];
  /// From a position among them to the term's place in memory.
  unsigned shifts[kSegmentBatch];
};

/// Lists the segments of the tiles from `first_tile` on. Returns how many there are, and how many terms they hold.
template <class T>
__device__ __forceinline__ uint2 list_segments(Segments& list, const Partitioned<T>& in, Task task, int first_tile) {
  constexpr int kOwn = kSegmentBatch / kSumThreads;
  const std::uint16_t* ends = in.ends_by_bucket + std::int64_t{task.bucket} * in.tiles;
  unsigned sources[kOwn], lengths[kOwn];
  std::uint64_t own = 0;  // one sum counts the terms in its low half, and the segments in its high one
#pragma unroll
  for (int i = 0; i < kOwn; ++i) {
    const int tile = first_tile + (i * kSumThreads + threadIdx.x) * task.parts;
    const unsigned begin = tile < in.tiles && task.bucket > 0 ? ends[tile - in.tiles] : 0;
    lengths[i] = tile < in.tiles ? ends[tile] - begin : 0;
    sources[i] = static_cast<unsigned>(tile) * in.tile_terms + begin;
    own += lengths[i] | std::uint64_t{lengths[i] > 0} << 32;
  }
  auto [before, total] = block_exclusive_sum(own);
#pragma unroll
  for (int i = 0; i < kOwn; ++i) {
    if (lengths[i] == 0) continue;
    list.starts[before >> 32] = static_cast<unsigned>(before);
    list.shifts[before >> 32] = sources[i] - static_cast<unsigned>(before);
    before += lengths[i] | 1ULL << 32;
  }
  if (threadIdx.x <= kWarp) list.starts[(total >> 32) + threadIdx.x] = UINT32_MAX;
  __syncthreads();
  return {static_cast<unsigned>(total >> 32), static_cast<unsigned>(total)};
}

// A load-balanced search, with a block for each task. It deals the terms of its segments evenly to its warps, so one
// long segment and thousands of short ones both keep every lane busy. Neighbouring buckets run at the same time, so
// the sectors that short segments share come from L2.
template <class T>
__global__ void __launch_bounds__(kSumThreads, 1)
    sum_buckets(const Partitioned<T> in, const Tasks* tasks, const __grid_constant__ Places places, Total<T>* tables) {
  constexpr int kQuads = 2;
  if (blockIdx.x >= tasks->count) return;
  const Task task = tasks->all[blockIdx.x];
  const int slots = 1 << in.slot_bits;
  Segments& list = *dynamic_shared<Segments>();
  Accumulators<T> sums(reinterpret_cast<unsigned*>(&list + 1), slots);
  sums.tracks_zeros = places.have_minus_zero<T>(task.bucket * slots, slots);

  for (int first_tile = task.part; first_tile < in.tiles; first_tile += kSegmentBatch * task.parts) {
    const auto [segments, terms] = list_segments(list, in, task, first_tile);
    const unsigned share = ceil_div(terms, kSumThreads) * kWarp, end = min(terms, (warp_id() + 1) * share);
    unsigned position = warp_id() * share, segment = 0;  // the segment that holds `position`
    for (unsigned step = kSegmentBatch / 2; step > 0; step /= 2) {
      if (segment + step < segments && list.starts[segment + step] <= position) segment += step;
    }
    while (position < end) {
      Quad<T> quads[kQuads];
#pragma unroll
      for (int i = 0; i < 4 * kQuads; ++i, position += kWarp) {
        // Bit b is set if a segment starts at position + b + 1.
        const unsigned distance = list.starts[segment + 1 + lane_id()] - position - 1;
        const unsigned heads = warp_or(distance < kWarp ? 1U << distance : 0);
        const unsigned own = position + lane_id();
        const unsigned source = own + list.shifts[segment + __popc(heads & ((1U << lane_id()) - 1))];
        segment += __popc(heads);
        quads[i / 4].keys[i % 4] = own < end ? __ldg(in.slots + source) : kNoKey;
        quads[i / 4].values[i % 4] = own < end ? __ldg(in.values + source) : 0;
      }
#pragma unroll
      for (const Quad<T>& quad : quads) sums.add(quad);
    }
    __syncthreads();
  }

  for (int slot = threadIdx.x; slot < slots; slot += kSumThreads) {
    if (task.parts > 1) tables[task.table * slots + slot] = sums.read(slot);
    else places.add<T>(task.bucket * slots + slot, sums.read(slot));
  }
}

/// A visit for each slot of each bucket that may have been split.
template <class T>
struct AddSplitBuckets {
  __device__ __forceinline__ void operator()(const Offsets<1>& /*at*/, std::int64_t number) const {
    const int slots = 1 << slot_bits, slot = static_cast<int>(number & (slots - 1));
    if (number >> slot_bits >= tasks->split_count) return;
    const Task task = tasks->splits[number >> slot_bits];
    places.add<T>(task.bucket * slots + slot, sum_of_tables<T>(tables + task.table * slots + slot, task.parts, slots));
  }

  const Tasks* tasks;
  const Total<T>* tables;
  int slot_bits;
  Places places;
};

/// How many copies of each of `used` things fit `available`, up to a warp's, as a power of two.
int replica_bits_for(std::int64_t used, std::int64_t available) {
  return ceil_log2(std::min<std::int64_t>(floor_power_of_two(available / used), kWarp));
}

/// What the kernels may have besides their static shared memory.
int usable_shared_bytes() { return device_limits().shared_bytes - 512; }

struct Job {
  const Operand &out, &x;
  Terms terms;
  Places places;
};

template <class T>
void add_directly(Cuda launch, const Job& job, int most_slots) {
  const int places = static_cast<int>(job.places.size), replica_bits = replica_bits_for(places, most_slots);
  const int slots = round_up(places << replica_bits, kWarp);
  const int blocks = std::min<int>(device_limits().multiprocessors, ceil_div(job.terms.size, kDirectTile));
  auto* tables = launch->scratch<Total<T>>(std::int64_t{blocks} * places);
  helpers::copy_or_cast(launch, job.out, job.x);
  launch_kernel(launch, sum_directly<T>, {blocks, kSumThreads, slots * Accumulators<T>::kLimbs * 4}, job.terms,
                job.places, slots, replica_bits, tables);
  visit_all(launch, counted_loop(places), AddTables<T>{tables, blocks, job.places});
}

template <class T>
bool add_by_buckets(Cuda launch, const Job& job, int slots) {
  const auto buckets = static_cast<int>(ceil_div(job.places.size, slots));
  constexpr int kTermsPerThread = 4 * kQuadsPerThread<T>;
  constexpr int kBytesPerThread = kTermsPerThread * (sizeof(T) + 2) + kBucketsPerThread * 4;
  const bool are_large = buckets >= kManyBuckets && kSumThreads * kBytesPerThread <= usable_shared_bytes();
  const int threads = are_large ? kSumThreads : kSumThreads / 2, tile_terms = threads * kTermsPerThread;
  if (buckets > threads * kBucketsPerThread) return false;

  const auto tiles = static_cast<int>(ceil_div(job.terms.size, tile_terms));
  const auto split_tasks = std::min<int>(kSplitTasks, job.terms.size / kMinTaskTerms);
  const Partitioned<T> partitioned{tiles,
                                   tile_terms,
                                   buckets,
                                   ceil_log2(slots),
                                   launch->scratch<T>(std::int64_t{tiles} * tile_terms),
                                   launch->scratch<std::uint16_t>(std::int64_t{tiles} * tile_terms),
                                   launch->scratch<std::uint16_t>(std::int64_t{tiles} * buckets),
                                   launch->scratch<std::uint16_t>(std::int64_t{tiles} * buckets)};
  auto* tables = launch->scratch<Total<T>>(std::int64_t{split_tasks} * slots);
  Tasks* tasks = zeroed_scratch<Tasks>(launch, 1);

  launch_kernel(launch, partition_tiles<T>, {tiles, threads, threads * kBytesPerThread}, job.terms, partitioned,
                replica_bits_for(buckets, threads * kBucketsPerThread));
  launch_kernel(launch, transpose_directory<T>,
                {ceil_div(tiles, kDirectorySide) * ceil_div(buckets, kDirectorySide), kDirectoryThreads}, partitioned,
                tasks);
  launch_kernel(launch, plan_tasks<T>, {1, kSumThreads}, partitioned, tasks);
  helpers::copy_or_cast(launch, job.out, job.x);
  launch_kernel(launch, sum_buckets<T>,
                {buckets + split_tasks, kSumThreads, int{sizeof(Segments)} + slots * Accumulators<T>::kLimbs * 4},
                partitioned, tasks, job.places, tables);
  visit_all(launch, counted_loop(std::int64_t{std::min(buckets, split_tasks / 2)} * slots),
            AddSplitBuckets<T>{tasks, tables, partitioned.slot_bits, job.places});
  return true;
}

template <class T>
Terms terms_of(Cuda launch, const Shape& shape, int axis, const Operand& indices, const Operand& values,
               Negatives negatives) {
  const auto is_aligned = [](const Operand& array) { return misalignment<kPackBytes>(array.as<std::byte>()) == 0; };
  const bool is_plain = size_of(values.dtype) == sizeof(T) && size_of(indices.dtype) >= 4 &&
                        values.size() == indices.size() && is_aligned(indices) && is_aligned(values);
  return {static_cast<unsigned>(values.size()),
          static_cast<unsigned>(shape[axis]),
          indices.size(),
          ShapeInfo(shape).stride(axis),
          is_plain,
          values.dtype,
          values.data,
          Indices(launch, indices, shape[axis], negatives)};
}

template <class T>
bool add_as(Cuda launch, const Operand& out, const Operand& x, int axis, const Operand& indices, const Operand& values,
            Negatives negatives) {
  constexpr int kSlotBytes = Accumulators<T>::kLimbs * 4;
  const int direct_slots = usable_shared_bytes() / kSlotBytes / kWarp * kWarp;
  const auto bucket_slots = static_cast<int>(
      std::min<std::int64_t>(floor_power_of_two((usable_shared_bytes() - sizeof(Segments)) / kSlotBytes), 1 << 13));
  const std::int64_t columns = values.size() / indices.size();
  const bool is_direct = out.size() <= direct_slots;
  if (columns > (is_direct ? kMaxDirectColumns : kMaxPartitionedColumns)) return false;
  if (out.size() > std::min(kFewPlaces + kPlacesPerTerm * values.size(), std::int64_t{kMaxBuckets} * bucket_slots))
    return false;

  const Job job{out,
                x,
                terms_of<T>(launch, out.shape(), axis, dense(launch, indices), dense(launch, values), negatives),
                {out.data, out.dtype, static_cast<unsigned>(out.size()), loop_over(out.layout).merged()}};
  if (!is_direct) return add_by_buckets<T>(launch, job, bucket_slots);
  add_directly<T>(launch, job, direct_slots);
  return true;
}

}  // namespace

bool add_by_accumulators(Cuda launch, const Operand& out, const Operand& x, int axis, const Operand& indices,
                         const Operand& values, Negatives negatives) {
  if (values.size() == 0 || values.size() > INT32_MAX) return false;
  if (!is_floating(out.dtype)) return add_as<std::uint64_t>(launch, out, x, axis, indices, values, negatives);
  return out.dtype == DType::float64 ? add_as<double>(launch, out, x, axis, indices, values, negatives)
                                     : add_as<float>(launch, out, x, axis, indices, values, negatives);
}

}  // namespace ndops::detail::indexing
