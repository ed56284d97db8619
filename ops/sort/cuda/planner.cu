// Chooses a sorting algorithm by size, and lays the lanes out as rows for it.
#include <optional>

#include "ops/copy/helpers.hpp"
#include "ops/sort/cuda/algorithms.cuh"
#include "shape/loop.hpp"
#include "shape/views.hpp"

namespace ndops {
namespace {

using namespace sorting;
using Algorithm = void (*)(Cuda, const RowSort&);

/// Null where sorting is as fast.
Algorithm selection_for(std::int64_t rows, std::int64_t length, std::int64_t kept) {
  constexpr int kLeastThinning = 32, kShortestRow = 257, kMostRounds = 128, kRowsToFillWithWarps = 2048;
  const bool thin = kept * kLeastThinning <= length;
  if (length <= kLongestShortLane) return thin && length >= kShortestRow ? select_in_rounds : nullptr;
  if (length <= kLongestRoundsRow && kept <= kMostRounds && rows >= kRowsToFillWithWarps) return select_in_rounds;
  return thin && kept <= kMostKeptByTree && length <= kLongestTreeRow ? select_by_tree : nullptr;
}

Algorithm sort_for(const RowSort& job) {
  // Counting pays once a row is much longer than its table of counts.
  constexpr int kKeysPerCount = 16;
  const int width = job.keys.width;
  if (!job.sorted_values && width <= 2 && job.length >= kKeysPerCount << 8 * width) return sort_by_counting;
  // A few long rows would leave most of the GPU idle if each had one block.
  constexpr int kAlwaysOneBlock = 8192;
  const bool fills_gpu = job.length <= kAlwaysOneBlock || job.rows >= device_limits().multiprocessors / 4;
  const bool one_block = job.length <= longest_block_row(job) && (fills_gpu || (!job.sorted_values && width <= 4));
  return one_block ? sort_in_blocks : sort_by_radix;
}

/// One of a job's arrays, with the sorted axis last, and a dense stand-in if its lanes are not evenly spaced rows.
class Staged {
 public:
  Staged() = default;
  Staged(const Operand& operand, int axis) {
    Dims order;
    for (int i = 0; i < operand.rank(); ++i) order.push_back(i < axis ? i : i + 1 < operand.rank() ? i + 1 : axis);
    array_ = operand.view(permuted(operand.layout, order));
  }

  /// Provides the stand-in if one is needed: that of `input` if it has one that fits.
  void place(Cuda on, const Staged* input) {
    if (!array_ || as_rows(*array_)) return;
    const bool shares = input != nullptr && input->stand_in_ && input->array_->shape() == array_->shape();
    stand_in_ = shares ? *input->stand_in_ : on->scratch(array_->dtype, array_->shape());
  }
  void copy_in(Cuda on) const {
    if (stand_in_) helpers::copy(on, *stand_in_, *array_);
  }
  void copy_out(Cuda on) const {
    if (stand_in_) helpers::copy(on, *array_, *stand_in_);
  }

  Rows rows() const { return array_ ? as_rows(stand_in_.value_or(*array_)) : Rows{}; }
  const Operand* operand() const { return stand_in_ ? &*stand_in_ : array_ ? &*array_ : nullptr; }

 private:
  static Rows as_rows(const Operand& array) {
    const int last = array.rank() - 1;
    const Loop<1> starts = loop_around(last, array.layout).merged();
    if (starts.rank() > 1 || (array.layout.extent(last) > 1 && array.layout.stride(last) != 1)) return {};
    return {array.data, starts.rank() == 1 ? starts[0].strides[0] : array.layout.extent(last), size_of(array.dtype)};
  }

  std::optional<Operand> array_, stand_in_;
};

}  // namespace

void helpers::sort(Cuda on, const SortJob& job) {
  const std::int64_t length = job.length();
  const std::int64_t rows = job.keys.size() / length;
  if (suits_few_lanes(job)) return sort_few_lanes(on, job);
  const Algorithm selection = selection_for(rows, length, job.kept());
  const bool is_short = selection == nullptr && length <= kLongestShortLane;
  if (is_short && suits_short_lanes(job)) return sort_short_lanes(on, job);

  Staged staged[4];
  for (int k = 0; k < 4; ++k) {
    if (const Operand* operand = operand_of(job, k)) staged[k] = Staged(*operand, job.axis);
    staged[k].place(on, k >= kSortedKeys ? &staged[k - kSortedKeys] : nullptr);
  }
  for (const int k : {kKeys, kValues}) staged[k].copy_in(on);
  if (is_short) {
    sort_short_lanes(on, {*staged[kKeys].operand(), job.keys.rank() - 1, job.descending, staged[kSortedKeys].operand(),
                          staged[kSortedValues].operand(), staged[kValues].operand()});
  } else {
    const RowSort row_sort{rows,
                           length,
                           job.kept(),
                           job.keys.dtype,
                           job.descending,
                           staged[kKeys].rows(),
                           staged[kValues].rows(),
                           staged[kSortedKeys].rows(),
                           staged[kSortedValues].rows()};
    (selection != nullptr ? selection : sort_for(row_sort))(on, row_sort);
  }
  for (const int k : {kSortedKeys, kSortedValues}) staged[k].copy_out(on);
}

}  // namespace ndops
