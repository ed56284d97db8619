// Greedy non-maximum suppression, a batch at a time, so that its memory grows only as the boxes do.
//
// 1. The grid compares a batch with itself, leaving a matrix of bits, and with the boxes that were kept before it.
// 2. One block settles the batch by iteration, as Cluster-NMS does, and moves its kept boxes up behind the others.
#include "ops/engine/cuda/warp.cuh"
#include "ops/pick/boxes.hpp"

namespace ndops::detail {
namespace {

using namespace picking;

constexpr int kBatch = 1024, kWords = kBatch / kWarp, kThreads = 128;
/// The most threads that share a box's comparisons with the kept ones.
constexpr std::int64_t kMaxShares = 256;

struct Progress {
  std::int64_t kept;
  /// Whether a box of an earlier batch suppresses each of this one.
  bool is_out[kBatch];
};

struct Batch {
  Box* boxes;
  std::int64_t* order;
  Progress* progress;
  /// [word, box]: a bit for each better box of the batch that overlaps it.
  unsigned* overlaps;
  double threshold;
  std::int64_t capacity, first;
  int count, pitch;
};

// A block compares its threads' boxes with 32 others at a time, which it holds in shared memory. Those are one word of
// the batch, or one of `shares` shares of the kept boxes.
__global__ void __launch_bounds__(kThreads) compare_boxes(const __grid_constant__ Batch batch, int shares) {
  __shared__ Box others[kWarp];
  const int blocks_across = ceil_div(batch.count, kThreads),
            word = static_cast<int>(blockIdx.x) / blocks_across - shares;
  const int first = static_cast<int>(blockIdx.x) % blocks_across * kThreads,
            number = first + static_cast<int>(threadIdx.x);
  const std::int64_t kept = batch.progress->kept;
  if (kept >= batch.capacity || word * kWarp >= first + kThreads) return;
  const Box own = batch.boxes[batch.first + min(number, batch.count - 1)];
  const std::int64_t end = word >= 0 ? batch.first + min((word + 1) * kWarp, batch.count) : kept;
  unsigned bits = 0;
  for (std::int64_t at = word >= 0 ? batch.first + word * kWarp : (word + shares) * kWarp; at < end;
       at += std::int64_t{shares + (word >= 0 ? 1 : 0)} * kWarp) {
    const auto count = static_cast<int>(std::min<std::int64_t>(end - at, kWarp));
    __syncthreads();
    if (static_cast<int>(threadIdx.x) < count) others[threadIdx.x] = batch.boxes[at + threadIdx.x];
    __syncthreads();
#pragma unroll 4
    for (int i = 0; i < count; ++i) bits |= overlap(others[i], own, batch.threshold) ? 1U << i : 0;
  }
  if (number >= batch.count) return;
  if (word >= 0) batch.overlaps[word * batch.pitch + number] = bits;
  else if (bits != 0) batch.progress->is_out[number] = true;
}

// A box is kept unless a better kept box overlaps it. Each round applies that rule to all at once, and so settles at
// least the best box that was in doubt.
__global__ void __launch_bounds__(kBatch) settle_batch(const __grid_constant__ Batch batch) {
  __shared__ unsigned kept_bits[kWords];
  const int number = static_cast<int>(threadIdx.x);
  const std::int64_t kept = batch.progress->kept;
  if (kept >= batch.capacity) return;
  const bool is_candidate = number < batch.count && !std::exchange(batch.progress->is_out[number], false);
  unsigned better[kWords];
#pragma unroll
  for (int word = 0; word < kWords; ++word) {
    better[word] = is_candidate && word <= warp_id() ? batch.overlaps[word * batch.pitch + number] : 0;
    if (word == warp_id()) better[word] &= (1U << lane_id()) - 1;
  }
  bool is_kept = is_candidate, has_changed = false;
  do {
    if (const unsigned bits = __ballot_sync(kWholeWarp, is_kept); lane_id() == 0) kept_bits[warp_id()] = bits;
    __syncthreads();
    unsigned suppressors = 0;
#pragma unroll
    for (int word = 0; word < kWords; ++word) suppressors |= better[word] & kept_bits[word];
    has_changed = std::exchange(is_kept, is_candidate && suppressors == 0) != (is_candidate && suppressors == 0);
  } while (__syncthreads_or(has_changed) != 0);

  const std::int64_t source = batch.first + min(number, batch.count - 1), position = batch.order[source];
  const Box box = batch.boxes[source];
  const auto [before, total] = block_exclusive_sum(is_kept ? 1 : 0);  // whose barrier follows those loads
  if (is_kept) {
    batch.boxes[kept + before] = box;
    batch.order[kept + before] = position;
  }
  if (number == 0) batch.progress->kept = kept + total;
}

}  // namespace

void helpers::suppress(Cuda launch, const SuppressionJob& job) {
  const std::int64_t size = job.order.size(), capacity = job.capacity.value_or(size);
  const auto pitch = static_cast<int>(std::min<std::int64_t>(size, kBatch));
  Batch batch{boxes_in_order(launch, job),
              job.order.as<std::int64_t>(),
              zeroed_scratch<Progress>(launch, 1),
              launch->scratch<unsigned>(ceil_div(pitch, kWarp) * pitch),
              job.threshold,
              capacity,
              0,
              0,
              pitch};
  for (; batch.first < size; batch.first += kBatch) {
    batch.count = static_cast<int>(std::min<std::int64_t>(size - batch.first, kBatch));
    const auto shares = static_cast<int>(std::min(ceil_div(std::min(batch.first, capacity), kWarp), kMaxShares));
    launch_kernel(launch, compare_boxes,
                  {ceil_div(batch.count, kThreads) * (shares + ceil_div(batch.count, kWarp)), kThreads}, batch, shares);
    launch_kernel(launch, settle_batch, {1, kBatch}, batch);
  }
  write_kept(launch, job, &batch.progress->kept);
}

}  // namespace ndops::detail
