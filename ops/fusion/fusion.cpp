// Declares the op that runs a fused kernel. Being an op, it gets syncing, streams, graphs and traces.
#include <algorithm>

#include "ops/declare/declare.hpp"
#include "ops/engine/copy.hpp"
#include "ops/fusion/helpers.hpp"
#include "ops/reduce/helpers.hpp"

namespace ndops::detail {
namespace {

void infer(Inference& op, const FusedOptions& options) {
  for (std::size_t i = 0; i < options.program.outputs.size(); ++i) {
    const ArrayInfo output = op.supplied_output(static_cast<int>(i));
    op.add_output(output.dtype, output.shape());
  }
}

/// Reduces the totals of a fold's parts, in order, to its output.
template <class Backend>
void combine_parts(Backend launch, const Operand& out, const Operand& totals, Fold fold, std::int64_t count) {
  const Operand combined = launch->scratch(totals.dtype, {out.size()});
  const Total kind = fold == Fold::minimum ? Total::minimum : fold == Fold::maximum ? Total::maximum : Total::sum;
  helpers::reduce_total(launch, {combined, totals, AxisSet(0, 2)}, kind);
  if (fold == Fold::mean) {
    auto number = static_cast<double>(count);
    const Operand divisor{{DType::float64, {}}, &number, true};
    helpers::apply(launch, elementwise::Arithmetic(elementwise::Divide()),
                   {combined, {&combined, &divisor}, {DType::float64, DType::float64}, false});
  }
  helpers::copy_or_cast(launch, out.view(combined.layout), combined);
}

template <class Backend>
void run(Backend launch, const FusedOptions& options) {
  const std::vector<Program::Output>& outputs = options.program.outputs;
  const auto mapped = std::ranges::count(outputs, Fold::none, &Program::Output::fold);
  FusedJob job{options.program,
               ShapeInfo(options.shape),
               ShapeInfo(reduced_shape(options.shape, options.axes, true)),
               mapped > 0,
               mapped < std::ssize(outputs) || options.program.reuses_folds(),
               {},
               {}};
  job.inputs.reserve(launch->input_count());
  for (int i = 0; i < launch->input_count(); ++i) job.inputs.push_back(launch->input(i));
  for (int i = 0; i < std::ssize(outputs); ++i) job.outputs.push_back(launch->output(i));

  const std::vector<Operand> totals = helpers::run_program(launch, job);
  for (std::size_t i = 0; i < totals.size(); ++i) {
    if (outputs[i].fold != Fold::none)
      combine_parts(launch, job.outputs[i], totals[i], outputs[i].fold, job.tad_size());
  }
}

}  // namespace

Loop<slots::kCount> FusedJob::loop() const {
  const int rank = mapped.rank();
  Loop<slots::kCount> all;
  for (int i = rank - 1; i >= 0; --i) {
    LoopAxis<slots::kCount> axis{mapped.extent(i)};
    if (maps) axis.strides[slots::kMapped] = mapped.stride(i);
    if (folds) axis.strides[slots::kFolded] = broadcast_stride(folded, i, rank);
    for (std::size_t k = 0; k < program.arrays; ++k)
      axis.strides[slots::kFirstArray + k] = broadcast_stride(inputs[k].layout, i, rank);
    all.add(axis);
  }
  const auto arrays = std::span(inputs).first(program.arrays);
  if (is_in_c_order() || arrays.empty()) return all.merged();
  const auto largest = std::ranges::max_element(arrays, {}, &Operand::size);
  // Where the largest input is itself broadcast, C order serves.
  if (largest->size() < mapped.size()) return all.merged();
  return all.in_memory_order(slots::kFirstArray + static_cast<int>(largest - arrays.begin()));
}

const ErasedOp& fused_op() {
  static const auto kOp =
      kernel_op<FusedOptions>({.name = "fused",
                               .inputs = {{.name = "sources", .count = InputCount::one_or_more}},
                               .outputs = {"results"},
                               .needs_out = true,
                               .output_repeats = true,
                               .scalars_by_value = true,
                               .infer = infer},
                              [](auto launch, const FusedOptions& options) { run(launch, options); });
  return kOp.erased();
}

}  // namespace ndops::detail
