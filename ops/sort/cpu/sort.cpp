// Makes a job's lanes dense, and chooses the algorithm.
#include "ops/common/cpu/dense_lanes.hpp"
#include "ops/sort/cpu/algorithms.hpp"

namespace ndops {
namespace {

using namespace sorting;

void sort_dense(Cpu on, const SortJob& job) {
  constexpr std::int64_t kShortestSelection = 64;
  const Loop<4> lanes = SortLanes(job).starts;
  const std::int64_t length = job.length();
  const int width = size_of(job.keys.dtype);
  if (job.sorted_values == nullptr && width <= 2 && length >= std::int64_t{2} << 8 * width) {
    sort_by_counting(on, job, lanes);
  } else if (job.kept() * kSelectedPart <= length && length >= kShortestSelection) {
    select_by_threshold(on, job, lanes);
  } else {
    sort_by_comparing(on, job, lanes);
  }
}

}  // namespace

void helpers::sort(Cpu on, const SortJob& job) {
  // Pairs are gathered from the inputs, so in place those are copied first.
  const auto must_be_apart = [&](int k) {
    return job.sorted_values != nullptr && k < kSortedKeys && operand_of(job, k + 2) != nullptr &&
           operand_of(job, k + 2)->data == operand_of(job, k)->data;
  };
  const auto is_ready = [&](int k) {
    return operand_of(job, k) == nullptr || (operand_of(job, k)->layout.stride(job.axis) == 1 && !must_be_apart(k));
  };
  if (std::ranges::all_of(std::array{kKeys, kValues, kSortedKeys, kSortedValues}, is_ready)) return sort_dense(on, job);

  std::optional<DenseLanes> arrays[4];
  const Operand* dense[4] = {};
  for (int k = 0; k < 4; ++k) {
    if (const Operand* operand = operand_of(job, k)) {
      dense[k] = &arrays[k].emplace(on, *operand, job.axis, must_be_apart(k)).operand();
    }
  }
  for (const auto& input : std::span(arrays, 2)) {
    if (input) input->load();
  }
  sort_dense(on, {*dense[kKeys], job.axis, job.descending, dense[kSortedKeys], dense[kSortedValues], dense[kValues]});
  for (const auto& output : std::span(arrays + 2, 2)) {
    if (output) output->store();
  }
}

}  // namespace ndops
