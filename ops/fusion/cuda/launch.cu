// Plans a fused kernel's launch: see plan.cuh.
#include <algorithm>
#include <bit>
#include <cstring>
#include <ndops/error.hpp>

#include "ops/engine/staging.hpp"
#include "ops/fusion/cuda/compiler.hpp"
#include "ops/fusion/cuda/plan.cuh"
#include "ops/fusion/helpers.hpp"
#include "ops/fusion/tuning.hpp"

namespace ndops::detail {
namespace {

using namespace fusion;
using HostPlan = Plan<slots::kCount>;
using FusedLoop = Loop<slots::kCount>;

static_assert(kMaxAxes == kMaxRank && kMaxScalars == Program::kMaxScalars && kMaxOutputs == Program::kMaxOutputs);
static_assert(kMappedSlot == slots::kMapped && kFoldedSlot == slots::kFolded && kFirstArraySlot == slots::kFirstArray);
static_assert(sizeof(HostPlan) <= 4096);

/// Sorts the loop's axes into those along a row of the matrix and the rest.
void set_axes(HostPlan& plan, const FusedJob& job) {
  const FusedLoop loop = job.loop();
  plan.folds_columns = job.folds && loop.rank() > 0 && !job.is_reduced(loop[0]);
  FusedLoop along, down;
  for (int i = 0; i < loop.rank(); ++i)
    ((job.folds ? job.is_reduced(loop[i]) != plan.folds_columns : i < 2) ? along : down).add(loop[i]);
  plan.columns = along.size();
  plan.rows = down.size();

  // A pack can follow the end of the fastest axis, but not that of the next.
  plan.per_pack = per_pack_of(job.program);
  if (along.rank() > 2 && along[0].extent * along[1].extent % plan.per_pack != 0) plan.per_pack = 1;
  for (const FusedLoop* axes : {&along, &down}) {
    for (const auto& axis : *axes) {
      for (int k = 0; k < slots::kCount; ++k) plan.slots[k].strides[plan.rank] = axis.strides[k];
      plan.extents[plan.rank++] = axis.extent;
    }
  }
  plan.rank = std::max(plan.rank, 1);
  for (Slot& slot : plan.slots) slot.jump = slot.strides[1] - plan.extents[0].value() * slot.strides[0];
}

/// The threads that cover `count` tasks, as a power of two up to a block.
int threads_covering(std::int64_t count) {
  return static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(std::min<std::int64_t>(count, kThreads))));
}

struct Blocks {
  std::int64_t count, parts;
};

Blocks set_tiles(HostPlan& plan, bool folds) {
  const std::int64_t packs = ceil_div(plan.columns, plan.per_pack);
  if (plan.folds_columns) {
    const int roomy = std::max(kMinWidth, kThreads / threads_covering(ceil_div(plan.rows, kPacksPerThread)));
    plan.width = std::min(threads_covering(packs), roomy);
  } else {
    plan.width = threads_covering(folds ? ceil_div(packs, kPacksPerThread) : packs);
  }
  plan.height = kThreads / plan.width;

  const std::int64_t across = ceil_div(packs, plan.width), down = ceil_div(plan.rows, plan.height);
  const std::int64_t stepped = plan.folds_columns ? down : across, beside = plan.folds_columns ? across : down;
  const std::int64_t most_parts = std::min(ceil_div(kEnoughBlocks, beside), ceil_div(stepped, kStepsPerPart));
  plan.steps = folds ? ceil_div(stepped, most_parts) : 1;
  const std::int64_t parts = ceil_div(stepped, plan.steps);
  plan.blocks_across = plan.folds_columns ? across : parts;
  return {parts * beside, folds ? parts : 1};
}

void set_operands(HostPlan& plan, const FusedJob& job, std::span<const Operand> partial) {
  for (std::size_t k = 0; k < job.inputs.size(); ++k) {
    const Operand& input = job.inputs[k];
    if (k < job.program.arrays) {
      plan.slots[kFirstArraySlot + k].data = input.data;
      continue;
    }
    ScalarSource& scalar = plan.scalars[k - job.program.arrays];
    if (input.on_host) std::memcpy(&scalar.bits, input.data, size_of(input.dtype));
    else scalar.data = input.data;
  }
  for (std::size_t k = 0; k < job.outputs.size(); ++k) {
    const bool is_partial = !partial.empty() && job.program.outputs[k].fold != Fold::none;
    plan.outputs[k] = is_partial ? partial[k].data : job.outputs[k].data;
  }
  plan.part_stride = partial.empty() ? 0 : job.folded.size();
  plan.count = static_cast<double>(job.tad_size());
}

}  // namespace

std::vector<Operand> helpers::run_program(Cuda launch, const FusedJob& given) {
  // The kernel has no tiles for an input that runs across the outputs, so that is transposed first.
  std::optional<FusedJob> staged;
  for (std::size_t k = 0; k < given.program.arrays && given.maps; ++k) {
    const Operand& input = given.inputs[k];
    if (input.layout.is_dense() || !runs_across({{input.dtype, given.mapped}}, input)) continue;
    if (!staged) staged.emplace(given);
    staged->inputs[k] = Staged(launch, input, in_c_order(input)).load();
  }
  const FusedJob& job = staged ? *staged : given;

  HostPlan plan{};
  set_axes(plan, job);
  const auto [blocks, parts] = set_tiles(plan, job.folds);
  if (blocks > INT32_MAX) throw ShapeError("a fused kernel's shape needs more blocks than a GPU can launch");
  std::vector<Operand> partial = partial_totals(launch, job, parts);
  set_operands(plan, job, partial);
  launch_compiled(job.program, &plan, static_cast<unsigned>(blocks), kThreads, launch->stream());
  return partial;
}

}  // namespace ndops::detail
