// Enumeration sort, for a few short rows: an element's place is the number of those that go before it.
//
// 1. A block loads a whole row's ordered keys into shared memory.
// 2. It counts the places of 32 elements, each of its warps comparing them with 32 others.
// 3. It writes those 32 elements to their places.
//
// The work is quadratic, but has no steps that wait for each other.
#include "ops/engine/cuda/indexing.cuh"
#include "ops/sort/cuda/algorithms.cuh"
#include "ops/sort/rows.hpp"

namespace ndops::detail::sorting {
namespace {

struct FewRows {
  int length, kept;
  /// In the order of SortOperand. An array that the job lacks has width 0.
  void* data[4];
  int widths[4];
  Offsets<4> strides;
  DeviceLoop<4> starts;
};

template <class Word>
__global__ void __launch_bounds__(kMaxShortLength)
    enumeration_sort(const __grid_constant__ FewRows plan, const KeyCodec<Word> codec) {
  __shared__ Word keys[kMaxShortLength];
  __shared__ int places[kWarp];
  const int thread = static_cast<int>(threadIdx.x);
  const auto [row, group] = small_divide(static_cast<int>(blockIdx.x), static_cast<int>(blockDim.x) / kWarp);
  const Offsets<4> start = plan.starts(row);
  const int own = group * kWarp + lane_id();
  const bool moves = warp_id() == group && own < plan.length;

  std::uint64_t regs[2] = {codec.decode(~Word{0}), threadIdx.x};
#pragma unroll
  for (int k = kKeys; k <= kValues; ++k) {
    if (k == kKeys ? thread >= plan.length : !moves || plan.widths[k] == 0) continue;
    switch_bytes<std::uint64_t>(plan.widths[k], [&]<class T>(T) {
      regs[k] = static_cast<T*>(plan.data[k])[start[k] + thread * plan.strides[k]];
    });
  }
  keys[thread] = codec.ordered_key(static_cast<Word>(regs[kKeys]));
  if (thread < kWarp) places[thread] = 0;
  __syncthreads();

  const Word key = keys[own];
  int before = 0;
#pragma unroll
  for (int i = 0; i < kWarp; ++i) {
    const int other = warp_id() * kWarp + i;
    before += (other < own ? keys[other] <= key : keys[other] < key) ? 1 : 0;
  }
  atomicAdd(places + lane_id(), before);
  __syncthreads();

  const int place = places[lane_id()];
#pragma unroll
  for (int k = kSortedKeys; k <= kSortedValues; ++k) {
    if (!moves || place >= plan.kept || plan.widths[k] == 0) continue;
    switch_bytes<std::uint64_t>(plan.widths[k], [&]<class T>(T) {
      static_cast<T*>(plan.data[k])[start[k] + place * plan.strides[k]] = static_cast<T>(regs[k - kSortedKeys]);
    });
  }
}

}  // namespace

bool suits_few_rows(const SortJob& job) {
  const auto in_place = [](const Operand* in, const Operand* out) { return in && out && in->data == out->data; };
  return job.length() > kQuickForOneWarp && job.length() <= kMaxShortLength &&
         job.keys.size() <= device_limits().multiprocessors * kWarp && !in_place(&job.keys, job.sorted_keys) &&
         !in_place(job.values, job.sorted_values);
}

void sort_few_rows(Cuda launch, const SortJob& job) {
  const SortRows rows(job);
  FewRows plan{static_cast<int>(job.length()), static_cast<int>(job.kept()), {}, {}, rows.row.strides, rows.starts};
  for (int k = 0; k < 4; ++k) {
    if (const Operand* array = operand_of(job, k)) {
      plan.data[k] = array->data;
      plan.widths[k] = size_of(array->dtype);
    }
  }
  const int groups = ceil_div(plan.length, kWarp);
  switch_word(job.keys.dtype, [&]<class Word>(Word) {
    launch_kernel(launch, enumeration_sort<Word>, {rows.starts.size() * groups, groups * kWarp}, plan,
                  stable_codec<Word>(job.keys.dtype, job.descending, job.sorted_values != nullptr));
  });
}

}  // namespace ndops::detail::sorting
