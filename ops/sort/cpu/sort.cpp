// Makes a job's rows dense, and chooses the algorithm.
#include "ops/engine/staging.hpp"
#include "ops/sort/cpu/algorithms.hpp"

namespace ndops::detail {
namespace {

using namespace sorting;

void sort_dense(Cpu launch, const SortJob& job) {
  const Loop<4> rows = SortRows(job).starts;
  const std::int64_t length = job.length();
  const int width = size_of(job.keys.dtype);
  if (job.sorted_values == nullptr && width <= 2 && length >= std::int64_t{2} << 8 * width) {
    sort_by_counting(launch, job, rows);
  } else if (job.kept() * kSelectedPart <= length && length >= kMinSelectionLength) {
    select_by_threshold(launch, job, rows);
  } else {
    sort_by_comparing(launch, job, rows);
  }
}

}  // namespace

void helpers::sort(Cpu launch, const SortJob& job) {
  // Pairs are gathered from the inputs, so in place those are copied first.
  const auto must_be_apart = [&](int k) {
    return job.sorted_values != nullptr && k < kSortedKeys && operand_of(job, k + 2) != nullptr &&
           operand_of(job, k + 2)->data == operand_of(job, k)->data;
  };
  std::optional<Staged<Cpu>> staged[4];
  const Operand* dense[4] = {};
  for (int k = 0; k < 4; ++k) {
    dense[k] = operand_of(job, k);
    if (dense[k] == nullptr) continue;
    if (const auto wanted = in_rows_along(*dense[k], job.axis, must_be_apart(k))) {
      dense[k] = &staged[k].emplace(launch, *dense[k], wanted).operand();
    }
  }
  for (const auto& input : std::span(staged, 2)) {
    if (input) input->load();
  }
  sort_dense(launch,
             {*dense[kKeys], job.axis, job.descending, dense[kSortedKeys], dense[kSortedValues], dense[kValues]});
  for (const auto& output : std::span(staged + 2, 2)) {
    if (output) output->store();
  }
}

}  // namespace ndops::detail
