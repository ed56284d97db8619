// unique of sorted elements by run-length encoding, in the form that both backends share: mark the head of each run,
// scan the marks, and scatter.
#pragma once

#include "ops/element/access.hpp"
#include "ops/engine/visit.hpp"
#include "ops/group/helpers.hpp"
#include "ops/scan/helpers.hpp"

namespace ndops::detail::grouping {

/// The head of each run writes its place, at the run's number.
struct WriteStart {
  NDOPS_HOST_DEVICE void operator()(const Offsets<1>& /*at*/, std::int64_t i) const {
    if (marks[i]) starts[numbers[i] - 1] = i;
  }

  const bool* marks;
  const std::int64_t* numbers;
  std::int64_t* starts;
};

/// Writes what an element, and the run that it heads, contribute to the outputs.
struct WriteUnique {
  NDOPS_HOST_DEVICE void operator()(const Offsets<1>& /*at*/, std::int64_t i) const {
    const std::int64_t run = numbers[i] - 1, position = positions[i];
    inverse[position] = run;
    if (starts[run] != i) return;
    store_bits(values, width, run, load_bits(sorted, width, i));
    first_indices[run] = position;
    counts[run] = starts[run + 1] - i;
  }

  const void* sorted;
  int width;
  const std::int64_t *positions, *numbers, *starts;
  void* values;
  std::int64_t *first_indices, *inverse, *counts;
};

template <class Backend>
void unique(Backend launch, const Operand& sorted, const Operand& positions) {
  // Runs are numbered from 1, and the place past the end heads one more.
  const std::int64_t size = sorted.size();
  const Operand marks = launch->scratch(DType::boolean, {size + 1}), sums = launch->scratch(DType::int64, {size + 1});
  const auto* numbers = sums.as<std::int64_t>();
  auto* starts = launch->template scratch<std::int64_t>(size + 1);
  helpers::mark_runs(launch, marks, sorted);
  helpers::running_sums(launch, sums, marks);
  visit_all(launch, counted_loop(size + 1), WriteStart{marks.as<bool>(), numbers, starts});

  const std::int64_t runs = read_back(launch, numbers + size) - 1;
  const Operand &values = launch->resolve_output(0, {runs}), &first_indices = launch->resolve_output(1, {runs});
  const Operand &inverse = launch->resolve_output(2, {size}), &counts = launch->resolve_output(3, {runs});
  visit_all(launch, counted_loop(size),
            WriteUnique{sorted.data, size_of(sorted.dtype), positions.as<std::int64_t>(), numbers, starts, values.data,
                        first_indices.as<std::int64_t>(), inverse.as<std::int64_t>(), counts.as<std::int64_t>()});
}

}  // namespace ndops::detail::grouping
