// concat as one kernel that walks the output.
//
// The output is taken as a matrix whose rows span the joined axis and all that follow it. Each part is then a range of
// its columns.
#include <ndops/type_switch.hpp>
#include <optional>
#include <vector>

#include "ops/engine/binary_search.hpp"
#include "ops/engine/cuda/output_walk.cuh"
#include "ops/join/by_copies.hpp"
#include "ops/join/tuning.hpp"

namespace ndops::detail {
namespace {

using namespace joining;
using namespace walking;

struct Part {
  /// The address that column 0 of the output would have in this part.
  const void* origin;
  /// The column after its last.
  int end;
  int row_stride, stride;
};

template <int Capacity>
struct ConcatPlan {
  OutputRuns runs;
  Divisor32 columns;
  int packs_per_block, count;
  Part parts[Capacity];
};

/// Of the parts from `low` to `high`, the one that holds `column`.
__device__ __forceinline__ int find_part(const Part* parts, int low, int high, int column) {
  return first_where(low, high, [=](int part) { return parts[part].end > column; });
}

template <class T>
struct PartReader {
  __device__ __forceinline__ const T* address() const {
    return static_cast<const T*>(part->origin) + std::int64_t{row} * part->row_stride +
           std::int64_t{column} * part->stride;
  }
  __device__ __forceinline__ const T* adjacent() const {
    return column + kPerPack<T> <= part->end && part->stride == 1 ? address() : nullptr;
  }
  __device__ __forceinline__ T next() {
    if (column == columns) {
      part = parts;
      column = 0;
      ++row;
    } else if (column == part->end) {
      ++part;
    }
    const T element = __ldg(address());
    ++column;
    return element;
  }

  const Part *parts, *part;
  int columns, row, column;
};

// A gather by binary search, as in a load-balanced search.
// 1. The block copies the entries of the parts that it touches to shared memory, where lanes can read different ones.
// 2. For each pack, a thread finds the part that it starts in, and reads on through the parts from there.
template <class T, int Capacity>
__global__ void __launch_bounds__(kThreads) concat_parts(const __grid_constant__ ConcatPlan<Capacity> plan, T* out) {
  Part* parts = dynamic_shared<Part>();
  const int first = static_cast<int>(blockIdx.x) * plan.packs_per_block;
  const int end = min(first + plan.packs_per_block, plan.runs.packs);
  const auto start = plan.columns.divide(OutputPack<T>(out, plan.runs, first).position);
  const auto finish = plan.columns.divide(OutputPack<T>(out, plan.runs, end - 1).position + kPerPack<T> - 1);
  int low = 0, high = plan.count - 1;
  if (start.quotient == finish.quotient) {
    low = find_part(plan.parts, low, high, start.remainder);
    high = find_part(plan.parts, low, high, finish.remainder);
  }
  for (int i = low + static_cast<int>(threadIdx.x); i <= high; i += kThreads) parts[i] = plan.parts[i];
  __syncthreads();
  write_packs(out, plan.runs, first, end, [&](int position) {
    const auto [row, column] = plan.columns.divide(position);
    return PartReader<T>{parts, parts + find_part(parts, low, high, column), plan.columns.value(), row, column};
  });
}

/// The axes from `first` up to `end` as one, if one stride walks them.
std::optional<LoopAxis<1>> as_one_axis(const ShapeInfo& layout, int first, int end) {
  LoopAxis<1> whole{1, {1}};
  for (int axis = end - 1; axis >= first; --axis) {
    if (layout.extent(axis) == 1) continue;
    if (whole.extent == 1) whole.strides = {layout.stride(axis)};
    if (layout.stride(axis) != whole.strides[0] * whole.extent) return std::nullopt;
    whole.extent *= layout.extent(axis);
  }
  return whole;
}

/// Collects neighbouring parts for one launch.
class Batch {
 public:
  Batch(Cuda launch, const ConcatJob& job, const LoopAxis<1>& rows) : launch_(launch), job_(job), rows_(rows) {
    parts_.reserve(std::min<std::size_t>(job.parts.size(), kMaxParts));
  }

  /// Adds a part that starts at position `first` of the joined axis. Returns false if the kernel cannot read it, or
  /// would do so in scattered pieces.
  bool add(const Operand& part, std::int64_t first) {
    const auto down = as_one_axis(part.layout, 0, job_.axis), along = as_one_axis(part.layout, job_.axis, part.rank());
    if (part.dtype != job_.out.dtype || !down || !along) return false;
    const std::int64_t stride = along->strides[0];
    if (!fits_32_bits(stride) || !fits_32_bits(down->strides[0])) return false;
    if (std::abs(stride) > 1 && helpers::runs_across(place_of(job_, part, first), part)) return false;
    if (parts_.size() == kMaxParts) run();
    if (parts_.empty()) first_ = first;
    const std::int64_t column = parts_.empty() ? 0 : parts_.back().end;
    parts_.push_back({part.as<std::byte>() - column * stride * size_of(part.dtype),
                      static_cast<int>(column + along->extent), static_cast<int>(down->strides[0]),
                      static_cast<int>(stride)});
    return true;
  }

  void run() {
    if (parts_.empty()) return;
    switch_width(job_.out.dtype, [&]<class T>(T) {
      if (parts_.size() <= kFewParts) run_as<T, kFewParts>();
      else if (parts_.size() <= kSomeParts) run_as<T, kSomeParts>();
      else if (parts_.size() <= kMaxParts / 2) run_as<T, kMaxParts / 2>();
      else run_as<T, kMaxParts>();
    });
    parts_.clear();
  }

 private:
  template <class T, int Capacity>
  void run_as() const {
    T* out = job_.out.as<T>() + first_ * job_.out.layout.stride(job_.axis);
    const std::int64_t columns = parts_.back().end;
    const int count = static_cast<int>(parts_.size());
    const bool needs_all = rows_.extent > 1 && columns <= count * kPacksPerPart * kPerPack<T>;
    ConcatPlan<Capacity> plan{{out, rows_.extent, columns, rows_.strides[0]},
                              columns,
                              needs_all ? round_up(count * kPacksPerPart, kPacksPerBlock) : kPacksPerBlock,
                              count,
                              {}};
    std::ranges::copy(parts_, plan.parts);
    launch_kernel(launch_, concat_parts<T, Capacity>,
                  {ceil_div(plan.runs.packs, plan.packs_per_block), kThreads, count * int{sizeof(Part)}}, plan, out);
  }

  Cuda launch_;
  const ConcatJob& job_;
  LoopAxis<1> rows_;
  std::vector<Part> parts_;
  std::int64_t first_ = 0;
};

}  // namespace

void helpers::concat(Cuda launch, const ConcatJob& job) {
  const auto rows = as_one_axis(job.out.layout, 0, job.axis);
  const auto columns = as_one_axis(job.out.layout, job.axis, job.out.rank());
  if (!rows || !columns || columns->strides[0] != 1 || !fits_32_bits(job.out.size()))
    return concat_by_copies(launch, job);
  Batch batch(launch, job, *rows);
  std::int64_t first = 0;
  for (const Operand* part : job.parts) {
    if (part->size() > 0 && !batch.add(*part, first)) {
      batch.run();
      copy_or_cast(launch, place_of(job, *part, first), *part);
    }
    first += job.extent_of(*part);
  }
  batch.run();
}

}  // namespace ndops::detail
