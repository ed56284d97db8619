// Flash-Decoding (Dao and others, 2023), for few queries: the keys are split into parts, and each part gets a block.
//
// 1. A group of lanes takes a few keys at a time, each lane a few columns. It serves up to four queries that share
//    those keys, and keeps an online softmax for each. decode_mma.cu does this step on tensor cores.
// 2. The block brings its groups' sums to one maximum, and adds them up in order.
// 3. If there are several parts, a second kernel does the same for those.
#include <algorithm>
#include <ndops/type_switch.hpp>

#include "ops/attention/cuda/decoding.cuh"
#include "ops/attention/cuda/paths.hpp"
#include "ops/attention/tuning.hpp"
#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/cuda/visit.cuh"
#include "ops/engine/cuda/warp.cuh"

namespace ndops::detail::attending {
namespace {

constexpr int kPerLane = 8, kMinLanes = 4, kMaxWidth = kWarp * kPerLane, kSharingRows = 4;

/// A lane's columns of a key, a value or a query.
template <class T>
struct Columns {
  static constexpr int kPer = kPerPack<T>, kPacks = kPerLane / kPer;

  __device__ __forceinline__ static int column(int i, int lane, int lanes) {
    return (i / kPer * lanes + lane) * kPer + i % kPer;
  }

  /// Those past `width` are zeros.
  __device__ __forceinline__ void load(const T* row, int width, int lane, int lanes) {
#pragma unroll
    for (int p = 0; p < kPacks; ++p) {
      const int first = column(p * kPer, lane, lanes);
      bits[p] = first < width ? load_pack_bits<kPer>(row + first, 1, PackSpan::of<kPer>(first, width)) : uint4{};
    }
  }
  __device__ __forceinline__ Widened<T> operator[](int i) const {
    return widen(same_bits<Pack<T>>(bits[i / kPer]).at[i % kPer]);
  }

  uint4 bits[kPacks];
};

/// One group's online softmax for one row, and one lane's columns of its sums.
template <class Real>
struct RowState {
  template <class T, int Keys>
  __device__ __forceinline__ void add(const Real (&scores)[Keys], const Columns<T> (&values)[Keys]) {
    Real highest = top;
#pragma unroll
    for (const Real score : scores) highest = std::fmax(highest, score);
    const Real factor = std::exp(top - origin_for(highest));
    top = highest;
    total *= factor;
#pragma unroll
    for (Real& sum : sums) sum *= factor;
#pragma unroll
    for (int u = 0; u < Keys; ++u) {
      if (scores[u] == hidden<Real>()) continue;
      const Real weight = std::exp(scores[u] - origin_for(top));
      total += weight;
#pragma unroll
      for (int i = 0; i < kPerLane; ++i) sums[i] += weight * values[u][i];
    }
  }

  Real top = hidden<Real>(), total = 0, sums[kPerLane] = {};
};

template <class T, int Rows>
__global__ void __launch_bounds__(kDecodeThreads) decode(const __grid_constant__ Decoding<T> plan, int lanes) {
  using Real = Widened<T>;
  constexpr int kKeys = 4 / Columns<T>::kPacks;
  const Problem<T>& job = plan.job;
  const int thread = static_cast<int>(threadIdx.x), lane = thread & (lanes - 1);
  const int groups = kDecodeThreads / lanes, group = thread / lanes;
  const int width = static_cast<int>(job.width), value_width = static_cast<int>(job.value_width);
  const DecodedShare<T, Rows> share(plan);

  Head<T> head{};
  Real q[Rows][kPerLane];
  std::int64_t masks[Rows], ends[Rows], end = 0;
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
    const auto row = share.row(r);
    Columns<T> own;
    own.load(row.q, width, lane, lanes);
#pragma unroll
    for (int i = 0; i < kPerLane; ++i) q[r][i] = own[i] * job.scale;
    head = row.head;
    masks[r] = row.mask;
    ends[r] = row.end;
    end = max(end, row.end);
  }

  RowState<Real> states[Rows];
#pragma unroll 1
  for (std::int64_t first = share.first_key(); first < end; first += groups * kKeys) {
    Real biases[Rows][kKeys], scores[Rows][kKeys] = {};
    Columns<T> keys[kKeys], values[kKeys];
#pragma unroll
    for (int u = 0; u < kKeys; ++u) {
      const std::int64_t key = first + u * groups + group;
#pragma unroll
      for (int r = 0; r < Rows; ++r)
        biases[r][u] = key < ends[r] ? job.bias_at(masks[r] + key * job.mask.column) : hidden<Real>();
    }
#pragma unroll
    for (int u = 0; u < kKeys; ++u) {
      const std::int64_t key = first + u * groups + group;
      bool is_seen = false;
#pragma unroll
      for (int r = 0; r < Rows; ++r) is_seen |= biases[r][u] != hidden<Real>();
      keys[u].load(head.k + key * job.k.row, is_seen ? width : 0, lane, lanes);
      values[u].load(head.v + key * job.v.row, is_seen ? value_width : 0, lane, lanes);
    }
    const auto for_each_score = [&](auto f) {
#pragma unroll
      for (int n = 0; n < Rows * kKeys; ++n) f(scores[n % Rows][n / Rows], n % Rows, n / Rows);
    };
    for_each_score([&](Real& score, int r, int u) {
#pragma unroll
      for (int i = 0; i < kPerLane; ++i) score += q[r][i] * keys[u][i];
    });
#pragma unroll 1
    for (int apart = 1; apart < lanes; apart *= 2)
      for_each_score([&](Real& score, int, int) { score += __shfl_xor_sync(kWholeWarp, score, apart); });
    for_each_score([&](Real& score, int r, int u) { score = score_of(score, biases[r][u]); });
#pragma unroll
    for (int r = 0; r < Rows; ++r) states[r].add(scores[r], values);
  }

  constexpr int kMostGroups = kDecodeThreads / kMinLanes;
  __shared__ Real tops[Rows][kMostGroups], totals[Rows][kMostGroups], sums[Rows][kDecodeThreads * kPerLane];
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
#pragma unroll
    for (int i = 0; i < kPerLane; ++i)
      sums[r][group * lanes * kPerLane + Columns<T>::column(i, lane, lanes)] = states[r].sums[i];
    if (lane > 0) continue;
    tops[r][group] = states[r].top;
    totals[r][group] = states[r].total;
  }
  share.finish(tops, totals, sums, groups, lanes * kPerLane);
}

/// A visit's offsets are its element's in the output, its row and its column.
template <class T>
struct MergeParts {
  using Real = Widened<T>;

  __device__ void operator()(const Offsets<3>& at, std::int64_t /*number*/) const {
    const std::int64_t parts = plan.parts.value(), width = plan.job.value_width;
    Real top = hidden<Real>(), sum = 0, total = 0;
#pragma unroll 16
    for (std::int64_t part = 0; part < parts; ++part) top = std::fmax(top, plan.partial(at[1], part)[width]);
#pragma unroll 8
    for (std::int64_t part = 0; part < parts; ++part) {
      const Real* const partial = plan.partial(at[1], part);
      const Real factor = std::exp(partial[width] - origin_for(top));
      sum += factor * partial[at[2]];
      total += factor * partial[width + 1];
    }
    plan.job.first.out[at[0]] = convert<T>(weighted_mean(sum, total));
  }

  Decoding<T> plan;
};

Loop<3> numbered_elements(const ShapeInfo& out) {
  const ShapeInfo rows(out.shape().with(3, 1));
  Loop<3> elements;
  elements.add({out.extent(3), {out.stride(3), 0, 1}});
  for (int axis = 2; axis >= 0; --axis) elements.add({out.extent(axis), {out.stride(axis), rows.stride(axis), 0}});
  return elements;
}

template <class T>
void decode_all(Cuda launch, const AttentionJob& given) {
  constexpr int kMostRows = std::same_as<T, double> ? 1 : kSharingRows;
  const Problem<T> job(given);
  const std::int64_t rows = job.heads_per_key * job.queries, all_rows = job.batch * job.heads * job.queries;
  const bool uses_mma = rows > 1 && suits_mma(given);
  const std::int64_t row_groups = ceil_div(rows, uses_mma ? kMmaRows : kMostRows),
                     blocks = all_rows / rows * row_groups;
  const std::int64_t parts = std::min(
      {ceil_div(uses_mma ? kEnoughMmaBlocks : kEnoughBlocks, blocks), ceil_div(job.keys, kMinKeysPerPart), kMaxParts});
  const int lanes = std::max(1 << ceil_log2(ceil_div(std::max(job.width, job.value_width), kPerLane)), kMinLanes);
  auto* const partials = parts > 1 ? launch->scratch<Widened<T>>(all_rows * parts * (job.value_width + 2)) : nullptr;
  const Decoding<T> plan{job, rows, ceil_div(job.keys, parts), row_groups, parts, job.queries, partials};
  if (!uses_mma)
    launch_kernel(launch, rows > 1 ? decode<T, kMostRows> : decode<T, 1>, {blocks * parts, kDecodeThreads}, plan,
                  lanes);
  else if constexpr (HalfFloat<T>) decode_by_mma(launch, plan, blocks * parts);
  if (parts > 1) visit_all(launch, numbered_elements(given.out.layout), MergeParts<T>{plan});

  const bool hides_alike = (!job.causal || job.queries == 1) && (job.mask.row == 0 || job.queries == 1) &&
                           (job.mask.head == 0 || job.heads_per_key == 1);
  if (uses_mma && !hides_alike) redo_non_finite_tiles(launch, given, Spread::anywhere);
}

}  // namespace

bool attend_by_decoding(Cuda launch, const AttentionJob& job) {
  if (std::max(job.q.shape()[3], job.v.shape()[3]) > kMaxWidth) return false;
  switch_floating(job.q.dtype, [&]<class T>(T) { decode_all<T>(launch, job); });
  return true;
}

}  // namespace ndops::detail::attending
