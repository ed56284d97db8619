// scatter_add of wide slices, or of few, as a sort and a reduce-by-key. It has no atomics, so float sums repeat.
//
// 1. Sort the indices, with their positions (sums.hpp).
// 2. A thread sums one column of a chunk of them. The runs that lie within the chunk go to the output.
// 3. A chunk's first and last runs may continue in others, so they become a list a sixteenth as long, for step 2 again.
#include <vector>

#include "ops/engine/cuda/visit.cuh"
#include "ops/index/cuda/exact_sums.cuh"
#include "ops/index/cuda/tuning.hpp"
#include "ops/index/sums.hpp"

namespace ndops::detail {
namespace {

using indexing::kAdditionsInFlight, indexing::kChunk;

template <class T>
struct SumChunk {
  using Sum = std::conditional_t<Floating<T>, Widened<T>, Wrapping<T>>;

  /// A list of additions that one level leaves to the next.
  struct List {
    std::int64_t* slices;
    /// [additions, columns].
    Sum* sums;
  };

  __device__ __forceinline__ void operator()(const Offsets<1>& /*at*/, std::int64_t number) const {
    const auto [chunk, column] = column_count.divide(number);
    const Offsets<2> at = columns(column);
    const std::int64_t first = chunk * kChunk, end = std::min<std::int64_t>(first + kChunk, length);
    const auto leave = [&](int side, std::int64_t slice, Sum sum) {
      left.sums[(2 * chunk + side) * column_count.value() + column] = sum;
      if (column == 0) left.slices[2 * chunk + side] = slice;
    };
    // Until the first run has ended, `opens` is set.
    bool opens = true;
    std::int64_t slice = load_value<std::int64_t>(slices, slice_dtype, first);
    Sum sum = kNothing;
    const auto end_run = [&](bool closes) {
      if (left.sums != nullptr && (opens || closes)) {
        if (opens) leave(0, slice, sum);
        if (closes) leave(1, slice, opens ? kNothing : sum);
      } else if (slice >= 0) {
        T& target = out[slice * slice_stride + at[0]];
        target = convert<T>(convert<Sum>(target) + sum);
      }
    };
    for (std::int64_t i = first; i < end; i += kAdditionsInFlight) {
      std::int64_t owners[kAdditionsInFlight];
      Sum terms[kAdditionsInFlight];
      load(i, end, column, at[1], owners, terms);
#pragma unroll
      for (int u = 0; u < kAdditionsInFlight; ++u) {
        if (owners[u] != slice) {
          end_run(false);
          opens = false;
          slice = owners[u];
          sum = kNothing;
        }
        if (i + u < end) sum += terms[u];
      }
    }
    end_run(true);
  }

  /// The slices and the terms of the additions from `first` on. Those from `end` on repeat the last.
  __device__ __forceinline__ void load(std::int64_t first, std::int64_t end, std::int64_t column, std::int64_t offset,
                                       std::int64_t (&owners)[kAdditionsInFlight],
                                       Sum (&terms)[kAdditionsInFlight]) const {
    const auto for_each = [&](auto f) {
#pragma unroll
      for (int u = 0; u < kAdditionsInFlight; ++u) f(u, std::min(first + u, end - 1));
    };
    if (sources != nullptr) for_each([&](int u, auto i) { terms[u] = convert<Sum>(values[sources[i] + offset]); });
    else for_each([&](int u, auto i) { terms[u] = sums[i * column_count.value() + column]; });
    if (slice_dtype == DType::int32) for_each([&](int u, auto i) { owners[u] = static_cast<const int*>(slices)[i]; });
    else for_each([&](int u, auto i) { owners[u] = static_cast<const std::int64_t*>(slices)[i]; });
  }

  static constexpr Sum kNothing = static_cast<Sum>(-0.0);

  T* out;
  std::int64_t slice_stride, length;
  const void* slices;
  DType slice_dtype;
  /// The first level reads the values at these offsets; the others, `sums`.
  const std::int64_t* sources;
  const T* values;
  const Sum* sums;
  List left;
  Divisor column_count;
  DeviceLoop<2> columns;
};

}  // namespace

void helpers::scatter_add(Cuda launch, const Operand& out, const Operand& x, int axis, const Operand& indices,
                          const Operand& values, Negatives negatives) {
  if (indexing::add_by_accumulators(launch, out, x, axis, indices, values, negatives)) return;
  const indexing::SortedAdditions sorted(launch, out, axis, indices, values, negatives);
  const std::int64_t columns = sorted.columns.size();
  indexing::switch_summand(out.dtype, [&]<class T>(T) {
    using Level = SumChunk<T>;
    std::vector<typename Level::List> lists;
    for (std::int64_t length = indices.size(); length > kChunk;) {
      length = 2 * ceil_div(length, kChunk);
      lists.push_back({launch->scratch<std::int64_t>(length), launch->scratch<typename Level::Sum>(length * columns)});
    }
    lists.emplace_back();
    if (out.data != x.data) copy(launch, out, x);

    Level level{out.as<T>(),
                sorted.slice_stride,
                indices.size(),
                sorted.slices.data,
                sorted.slices.dtype,
                sorted.sources.as<std::int64_t>(),
                values.as<T>(),
                nullptr,
                {},
                columns,
                sorted.columns};
    for (const auto& list : lists) {
      const std::int64_t chunks = ceil_div(level.length, kChunk);
      level.left = list;
      visit_all(launch, counted_loop(chunks * columns), level);
      level.length = 2 * chunks;
      level.slices = list.slices;
      level.slice_dtype = DType::int64;
      level.sources = nullptr;
      level.sums = list.sums;
    }
  });
}

}  // namespace ndops::detail
