// Plans a fused kernel's launch: see plan.cuh.
#include <algorithm>
#include <bit>
#include <cstring>
#include <ndops/error.hpp>

#include "ops/engine/staging.hpp"
#include "ops/engine/views.hpp"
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
static_assert(sizeof(HostPlan) <= 4096 && 2 * slots::kCount <= 32);

/// The loop's axes, sorted into those along a row of the matrix and the rest.
struct Matrix {
  FusedLoop along, down;
  bool folds_columns;
};

Matrix matrix_of(const FusedJob& job) {
  FusedLoop loop = job.loop();
  const LoopAxis<slots::kCount> fastest = loop.take(0);
  Matrix matrix{
      {}, {}, job.folds && !job.program.reuses_folds() && (!job.is_reduced(fastest) || job.tad_size() <= kShortTad)};
  const auto add = [&](const LoopAxis<slots::kCount>& axis) {
    const bool is_along = job.folds ? job.is_reduced(axis) != matrix.folds_columns
                                    : matrix.along.rank() < (fastest.extent < kLongRow ? 2 : 1);
    (is_along ? matrix.along : matrix.down).add(axis);
  };
  add(fastest);
  std::ranges::for_each(loop, add);
  return matrix;
}

bool is_wide(const Matrix& matrix) {
  Offsets<slots::kCount> spans{};
  for (const FusedLoop* axes : {&matrix.along, &matrix.down}) {
    for (const auto& axis : *axes) {
      for (int k = 0; k < slots::kCount; ++k) spans[k] += axis.extent * std::abs(axis.strides[k]);
    }
  }
  // The last block's tiles can reach past the matrix.
  return !fits_32_bits(2 * matrix.along.size() * matrix.down.size()) || !fits_32_bits(std::ranges::max(spans));
}

void set_axes(HostPlan& plan, const Matrix& matrix, bool is_wide) {
  plan.columns = matrix.along.size();
  plan.rows = matrix.down.size();
  for (const FusedLoop* axes : {&matrix.along, &matrix.down}) {
    for (const auto& axis : *axes) {
      for (int k = 0; k < slots::kCount; ++k) plan.slots[k].strides[plan.rank] = axis.strides[k];
      if (is_wide) plan.extents[plan.rank++] = axis.extent;
      else plan.narrow_extents[plan.rank++] = axis.extent;
    }
  }
  plan.rank = std::max(plan.rank, 1);
}

/// Whether an input cannot load a pack at once, so that a warp does better to read neighbours together. Stripes would
/// regroup the terms of a folded row, whose bits must not depend on addresses.
bool wants_stripes(const FusedJob& job, const Matrix& matrix, int per_pack) {
  if ((job.folds && !matrix.folds_columns) || matrix.along.rank() == 0 || matrix.along.rank() > 2) return false;
  for (std::size_t k = 0; k < job.program.arrays; ++k) {
    const auto stride = [&](const auto& axis) { return axis.strides[kFirstArraySlot + k]; };
    const auto keeps_alignment = [&](const auto& axis) { return stride(axis) % per_pack == 0; };
    const Operand& input = job.inputs[k];
    if (stride(matrix.along[0]) == 0 || input.size() <= kCachedInput) continue;
    const bool is_dense = matrix.along.rank() == 1 || stride(matrix.along[1]) == matrix.along[0].extent;
    if (stride(matrix.along[0]) != 1 || !(is_dense || keeps_alignment(matrix.along[1])) ||
        !std::ranges::all_of(matrix.down, keeps_alignment) || !is_aligned(input, per_pack * size_of(input.dtype))) {
      return true;
    }
  }
  return false;
}

/// The threads that cover `count` tasks, as a power of two up to a block.
int threads_covering(std::int64_t count) {
  return static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(std::min<std::int64_t>(count, kThreads))));
}

void set_block(HostPlan& plan, const Matrix& matrix, const FusedJob& job) {
  const std::int64_t packs = ceil_div(plan.columns, plan.per_pack);
  if (matrix.folds_columns) {
    const int sharing = plan.rows <= kShortTad ? 1 : threads_covering(ceil_div(plan.rows, kPacksPerThread));
    plan.width = std::min(threads_covering(packs), std::max(kWarp, kThreads / sharing));
  } else {
    plan.width = threads_covering(ceil_div(packs, !job.folds                   ? 1
                                                  : job.program.reuses_folds() ? kRereadPacks
                                                                               : kPacksPerThread));
  }
  plan.log2_width = std::countr_zero(static_cast<unsigned>(plan.width));
  plan.height = kThreads / plan.width;
}

/// Returns false if a pack's distances are not of the kind that a Slot holds.
bool set_packs(HostPlan& plan, Form& form, const FusedJob& job, const Matrix& matrix, int per_pack) {
  const FusedLoop& along = matrix.along;
  plan.per_pack = per_pack;
  set_block(plan, matrix, job);
  plan.spacing = form.is_striped ? std::min(plan.width, kWarp) : 1;
  plan.reach = per_pack * plan.spacing;
  const std::int64_t extent = along.rank() > 0 ? along[0].extent : 1;
  const bool wraps = along.rank() > 1 && extent % plan.reach != 0;
  // A pack can follow the end of the fastest axis, but not that of the next.
  if (along.rank() > 2 && extent * along[1].extent % plan.reach != 0) return false;
  plan.period = static_cast<int>(std::min<std::int64_t>(extent, INT32_MAX / 2));
  plan.spacing_in_periods = {plan.spacing / plan.period, plan.spacing % plan.period};

  form.accesses = 0;
  for (int k = 0; k < slots::kCount; ++k) {
    Slot& slot = plan.slots[k];
    const std::int64_t stride = per_pack > 1 ? slot.strides[0] * plan.spacing : 0;
    const std::int64_t jump = wraps ? slot.strides[1] - extent * slot.strides[0] : 0;
    if (per_pack * std::abs(stride) + ceil_div(plan.reach, extent) * std::abs(jump) > INT32_MAX) return false;
    slot.pack_stride = static_cast<int>(stride);
    slot.jump = static_cast<int>(jump);
    const bool is_adjacent = stride == 1 && !form.is_striped;
    const Access access = jump != 0     ? Access::jumping
                          : stride == 0 ? Access::same
                          : is_adjacent ? Access::adjacent
                                        : Access::strided;
    form.accesses |= static_cast<unsigned>(access) << 2 * k;
  }
  return true;
}

struct Blocks {
  std::int64_t count, parts;
};

Blocks set_steps(HostPlan& plan, Form& form, const Matrix& matrix, const FusedJob& job) {
  const Distance tile{plan.height, plan.width * plan.per_pack};
  const std::int64_t across = ceil_div(plan.columns, tile.columns), down = ceil_div(plan.rows, tile.rows);
  const std::int64_t stepped = form.folds_columns ? down : across, beside = form.folds_columns ? across : down;
  const std::int64_t most_parts =
      job.program.reuses_folds() ? 1 : std::min(ceil_div(kEnoughBlocks, beside), ceil_div(stepped, kStepsPerPart));
  const std::int64_t map_steps =
      std::clamp<std::int64_t>(across * down / kEnoughBlocks, 1, form.has_jumps() ? kJumpingSteps : 1);
  plan.steps = static_cast<int>(job.folds ? ceil_div(stepped, most_parts) : std::min(stepped, map_steps));
  const std::int64_t parts = ceil_div(stepped, plan.steps);
  if (parts * beside > INT32_MAX) throw ShapeError("a fused kernel's shape needs more blocks than a GPU can launch");
  plan.blocks_across = form.folds_columns ? across : parts;
  plan.step = form.folds_columns ? plan.height : plan.width * plan.per_pack;
  plan.block = form.folds_columns ? Distance{plan.steps * tile.rows, tile.columns}
                                  : Distance{tile.rows, plan.steps * tile.columns};

  const FusedLoop& axes = form.folds_columns ? matrix.down : matrix.along;
  form.has_even_steps = axes.rank() == 1;
  for (int k = 0; k < slots::kCount && form.has_even_steps; ++k)
    plan.slots[k].tile_stride = axes[0].strides[k] * plan.step;
  return {parts * beside, job.folds ? parts : 1};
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
  for (std::size_t k = 0; k < given.program.arrays && given.is_in_c_order(); ++k) {
    const Operand& input = given.inputs[k];
    if (input.layout.is_dense() || !runs_across({{input.dtype, given.mapped}}, input)) continue;
    if (!staged) staged.emplace(given);
    staged->inputs[k] = Staged(launch, input, in_c_order(input)).load();
  }
  const FusedJob& job = staged ? *staged : given;

  HostPlan plan{};
  const Matrix matrix = matrix_of(job);
  const int per_pack = per_pack_of(job.program);
  Form form{is_wide(matrix), 0, matrix.folds_columns, wants_stripes(job, matrix, per_pack), false, 0};
  set_axes(plan, matrix, form.is_wide);
  form.rank = std::min(plan.rank, kUnrolledAxes + 1);
  if (!set_packs(plan, form, job, matrix, per_pack)) {
    form.is_striped = false;
    set_packs(plan, form, job, matrix, 1);
  }
  const auto [blocks, parts] = set_steps(plan, form, matrix, job);
  std::vector<Operand> partial = partial_totals(launch, job, parts);
  set_operands(plan, job, partial);
  launch_compiled(job.program, form, &plan, static_cast<unsigned>(blocks), kThreads, launch->stream());
  return partial;
}

}  // namespace ndops::detail
