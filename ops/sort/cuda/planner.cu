// Chooses the algorithm for a sort or a top_k by size, and stages the operands as contiguous rows if it needs them.
#include <optional>

#include "ops/engine/copy.hpp"
#include "ops/engine/staging.hpp"
#include "ops/sort/cuda/algorithms.cuh"
#include "ops/sort/cuda/top_k.cuh"
#include "shape/loop.hpp"
#include "shape/views.hpp"

namespace ndops::detail {
namespace {

using namespace sorting;
using Algorithm = void (*)(Cuda, const RowSort&);

Algorithm sort_for(const RowSort& job) {
  const int width = job.keys.width;
  if (!job.sorted_values && width <= 2 && job.length >= kKeysPerCount << 8 * width) return sort_by_counting;
  // A few long rows would leave most of the GPU idle if each had one block.
  const bool fills_gpu = job.length <= kAlwaysOneBlock || job.rows >= device_limits().multiprocessors / 4;
  const bool one_block = job.length <= longest_block_row(job) && (fills_gpu || (!job.sorted_values && width <= 4));
  return one_block ? sort_in_blocks : suits_sample_sort(job) ? sort_by_sampling : sort_by_onesweep;
}

Operand with_axis_last(const Operand& array, int axis) {
  Dims order;
  for (int i = 0; i < array.rank(); ++i) order.push_back(i < axis ? i : i + 1 < array.rank() ? i + 1 : axis);
  return array.view(permuted(array.layout, order));
}

/// None unless the last axis is dense, and the rows are evenly spaced.
Rows as_rows(const Operand& array) {
  const int last = array.rank() - 1;
  const Loop<1> starts = loop_around(last, array.layout).merged();
  if (starts.rank() > 1 || !has_dense_rows(array, last)) return {};
  return {array.data, starts.rank() == 1 ? starts[0].strides[0] : array.layout.extent(last), size_of(array.dtype)};
}

}  // namespace

void helpers::sort(Cuda launch, const SortJob& job) {
  const std::int64_t length = job.length();
  const std::int64_t rows = job.keys.size() / length;
  if (suits_few_rows(job)) return sort_few_rows(launch, job);
  if (selecting::try_top_k(launch, job)) return;
  const bool is_short = length <= longest_short_row(job);
  if (is_short && suits_short_rows(job)) return sort_short_rows(launch, job);

  std::optional<Staged<Cuda>> staged[4];
  const Operand* dense[4] = {};
  for (int k = 0; k < 4; ++k) {
    if (operand_of(job, k) == nullptr) continue;
    const Operand array = with_axis_last(*operand_of(job, k), job.axis);
    const Staged<Cuda>* input = nullptr;
    if (k >= kSortedKeys) {
      if (const auto& source = staged[k - kSortedKeys]) input = &*source;
    }
    if (as_rows(array)) dense[k] = &staged[k].emplace(launch, array, std::nullopt).operand();
    else if (input && input->is_copy() && input->operand().shape() == array.shape())
      dense[k] = &staged[k].emplace(array, *input).operand();
    else dense[k] = &staged[k].emplace(launch, array, in_c_order(array)).operand();
  }
  for (const auto& input : std::span(staged, 2)) {
    if (input) input->load();
  }
  if (is_short) {
    sort_short_rows(launch, {*dense[kKeys], job.keys.rank() - 1, job.descending, dense[kSortedKeys],
                             dense[kSortedValues], dense[kValues]});
  } else {
    const auto rows_of = [&](int k) { return dense[k] != nullptr ? as_rows(*dense[k]) : Rows{}; };
    const RowSort row_sort{
        rows,           length,           job.kept(),           job.keys.dtype,        job.descending,
        rows_of(kKeys), rows_of(kValues), rows_of(kSortedKeys), rows_of(kSortedValues)};
    sort_for(row_sort)(launch, row_sort);
  }
  for (const auto& output : std::span(staged + 2, 2)) {
    if (output) output->store();
  }
}

}  // namespace ndops::detail
