// A linear layer as a packed GEMM (Goto and van de Geijn, 2008). A task takes some rows of x and a panel of the
// weight's rows, which it transposes into its cache a block of the depth at a time. x is read where it lies.
//
// Some builds of OpenBLAS have threads of their own, and they and OpenMP's would each spin while the others work.
#include "ops/engine/cpu/tasks.hpp"
#include "ops/engine/cpu/tile.hpp"
#include "ops/linalg/cpu/tuning.hpp"
#include "ops/linalg/helpers.hpp"

namespace ndops::detail {

using namespace multiplying;

void helpers::multiply_by_panels(Cpu launch, const LinearJob& job) {
  const ShapeInfo &x = job.x.layout, &weight = job.weight.layout;
  const std::int64_t rows = x.extent(0), depth = x.extent(1), features = weight.extent(0);
  const std::int64_t height = even_piece(rows, kMaxPanelRows, kTileProductRows), block = even_piece(depth, kPanelDepth);
  const std::int64_t panels = ceil_div(features, kPanelColumns), tasks = ceil_div(rows, height) * panels;
  const int threads =
      threads_for_products(tasks, static_cast<double>(height * kPanelColumns) * static_cast<double>(depth));

  const Staged result(launch, job.out, in_rows_along(job.out, 1));
  const std::int64_t pitch = result.operand().layout.stride(0), room = block * kPanelColumns;
  const float* const bias = job.bias ? dense(launch, *job.bias).as<float>() : nullptr;
  auto* const scratch = static_cast<float*>(launch->workspace(threads * room * sizeof(float)));
  std::fill_n(scratch, features % kTileProductLanes == 0 ? 0 : threads * room, 0);  // subnormal rubbish would be slow

  parallel_for(threads, tasks, [&](std::int64_t first, std::int64_t last, int thread) {
    float* const panel = scratch + thread * room;
    for (std::int64_t task = first; task < last; ++task) {
      const std::int64_t row = task / panels * height, column = task % panels * kPanelColumns;
      const TileShape shape{std::min(height, rows - row), std::min(kPanelColumns, features - column)};
      float* const out = result.operand().as<float>() + row * pitch + column;
      if (bias != nullptr) move_tile(out, {pitch, 1}, bias + column, {0, 1}, shape, sizeof(float));
      for (std::int64_t k = 0; k < depth; k += block) {
        const std::int64_t count = std::min(block, depth - k);
        move_tile(panel, {kPanelColumns, 1}, job.weight.as<float>() + column * weight.stride(0) + k * weight.stride(1),
                  {weight.stride(1), weight.stride(0)}, {count, shape.columns}, sizeof(float));
        multiply_tile<float>({shape.rows, shape.columns, count, out, pitch,
                              job.x.as<float>() + row * x.stride(0) + k * x.stride(1), x.stride(0), x.stride(1), panel,
                              kPanelColumns, bias != nullptr || k > 0});
      }
    }
  });
  result.store();
}

}  // namespace ndops::detail
