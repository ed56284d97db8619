// Loop tiling: cuts a fused kernel's positions into tiles, and shares those among the threads.
//
// A task takes the tiles of some TADs, or of one part of them, in order. Parts are cut by shape alone, so a sum does
// not depend on the number of threads. Without a fold, a task is one tile.
#include <algorithm>

#include "ops/engine/cpu/tasks.hpp"
#include "ops/fusion/cpu/folds.hpp"
#include "ops/fusion/cpu/interpreter.hpp"

namespace ndops::detail {
namespace {

using namespace fusion;

/// After the slots come counters: a tile's first column and row, and a task's part.
constexpr int kCounters = 3, kColumn = slots::kCount, kRow = kColumn + 1, kPart = kColumn + 2;
using Place = Offsets<slots::kCount + kCounters>;

struct Tiling {
  explicit Tiling(const FusedJob& job) {
    Loop<slots::kCount> loop = job.loop();
    // If an input runs across the others, a tile spans the fastest axis of each, unless it must hold whole rows.
    int across = 0;
    for (std::size_t k = slots::kFirstArray; k < slots::kFirstArray + job.program.arrays; ++k) {
      if (across == 0 && !job.program.reuses_folds() && loop.rank() > 1 && loop[0].strides[k] != 0)
        across = loop.fastest(static_cast<int>(k));
    }
    columns = loop.take(0);
    rows = loop.take(std::max(across - 1, 0));
    // Short TADs advance together, in vectors. No fold of those is reused.
    static_assert(kCpuLimits.min_reused_row >= kLanes && kCpuLimits.max_reused_row * sizeof(double) <= kTileBytes);
    if (job.is_reduced(columns) && !job.is_reduced(rows) && columns.extent < kLanes && rows.extent >= kLanes) {
      std::swap(columns, rows);
      across = 1;
    }
    axes = {job.is_reduced(rows), job.is_reduced(columns)};

    int widest = 1;
    for (std::size_t value = 0; value < job.program.value_count(); ++value)
      widest = std::max(widest, size_of(job.program.dtype_of(value)));
    const std::int64_t capacity = kTileBytes / widest;
    tile.columns = std::min(columns.extent, capacity / (across > 0 ? std::min(kCrossedRows, rows.extent) : 1));
    tile.rows = capacity / tile.columns;

    (axes.reduces_columns ? reduced : tasks).add(pieces_of<kCounters>(columns, tile.columns, kColumn - slots::kCount));
    (axes.reduces_rows ? reduced : tasks).add(pieces_of<kCounters>(rows, tile.rows, kRow - slots::kCount));
    for (const auto& axis : loop) (job.is_reduced(axis) ? reduced : tasks).add(with_counters<kCounters>(axis));

    const std::int64_t most = std::min(job.mapped.size() / tasks.size() / kMinPerPart, reduced.size());
    tiles_per_part = ceil_div(reduced.size(), std::max<std::int64_t>(std::min(kEnoughTasks / tasks.size(), most), 1));
    LoopAxis<slots::kCount + kCounters> each_part{parts = ceil_div(reduced.size(), tiles_per_part)};
    each_part.strides[kPart] = 1;
    tasks.add(each_part);
  }

  TileShape tile_at(const Place& at) const {
    return {std::min(tile.rows, rows.extent - at[kRow]), std::min(tile.columns, columns.extent - at[kColumn])};
  }

  Interpreter::Axis columns, rows;
  TileAxes axes{};
  TileShape tile{};
  /// Over the tasks, and over the tiles of one TAD.
  Loop<slots::kCount + kCounters> tasks, reduced;
  std::int64_t parts = 1, tiles_per_part = 1;
};

/// One thread's state.
class Worker {
 public:
  Worker(Cpu launch, const FusedJob& job, const Tiling& tiling, std::span<const Operand> partial)
      : tiling_(tiling), tads_(job.folded.size()), interpreter_(launch, job, tiling.columns, tiling.rows) {
    const TileShape most = tiling.axes.totals_of({std::min(tiling.tile.rows, tiling.rows.extent), tiling.tile.columns});
    for (std::size_t i = 0; i < job.outputs.size(); ++i) {
      const auto [dtype, fold, value] = job.program.outputs[i];
      if (fold == Fold::none) continue;
      const std::int64_t divisor = fold == Fold::mean && partial.empty() ? job.tad_size() : 1;
      totals_.push_back({{fold, job.program.dtype_of(value)},
                         value,
                         partial.empty() ? &job.outputs[i] : &partial[i],
                         static_cast<double>(divisor),
                         launch->scratch<std::uint64_t>(most.rows * most.columns)});
    }
  }

  void run(const Place& task) {
    if (totals_.empty()) return interpreter_.run(task.data(), tiling_.tile_at(task));
    const TileShape shape = tiling_.axes.totals_of(tiling_.tile_at(task));
    for (const Totals& each : totals_) each.fold.start(each.data, shape.rows * shape.columns);

    const auto add_tile = [&](const Place& at) {
      const TileShape tile = tiling_.tile_at(at);
      interpreter_.run(at.data(), tile);
      for (const Totals& each : totals_) each.fold.add(each.data, interpreter_.tile_of(each.value), tile, tiling_.axes);
    };
    const std::int64_t first = task[kPart] * tiling_.tiles_per_part, tiles = tiling_.reduced.size();
    if (tiles == 1) {
      add_tile(task);
    } else {
      tiling_.reduced.for_each(first, std::min(first + tiling_.tiles_per_part, tiles), [&](Place at) {
        std::ranges::transform(at, task, at.begin(), std::plus());
        add_tile(at);
      });
    }

    const TileStrides strides{tiling_.rows.strides[slots::kFolded], tiling_.columns.strides[slots::kFolded]};
    for (const Totals& each : totals_)
      each.fold.store(*each.out, task[kPart] * tads_ + task[slots::kFolded], strides, each.data, shape, each.divisor);
  }

 private:
  struct Totals {
    TileFold fold;
    std::size_t value;
    const Operand* out;
    double divisor;
    void* data;
  };

  const Tiling& tiling_;
  std::int64_t tads_;
  Interpreter interpreter_;
  std::vector<Totals> totals_;
};

}  // namespace

std::vector<Operand> helpers::run_program(Cpu launch, const FusedJob& job) {
  const Tiling tiling(job);
  std::vector<Operand> partial = partial_totals(launch, job, tiling.parts);
  const auto threads = static_cast<int>(std::min<std::int64_t>(threads_for(job.mapped.size()), tiling.tasks.size()));
  std::vector<Worker> workers;
  workers.reserve(threads);
  for (int i = 0; i < threads; ++i) workers.emplace_back(launch, job, tiling, partial);
  parallel_for(threads, tiling.tasks.size(), [&](std::int64_t first, std::int64_t last, int thread) {
    tiling.tasks.for_each(first, last, [&](const Place& task) { workers[thread].run(task); });
  });
  return partial;
}

}  // namespace ndops::detail
