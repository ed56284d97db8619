// Shares softmax's rows among threads. Short ones advance together in vectors, and the others are staged as dense ones.
#include <ndops/type_switch.hpp>

#include "ops/engine/cpu/tasks.hpp"
#include "ops/engine/staging.hpp"
#include "ops/normalize/cpu/kernels.hpp"
#include "ops/normalize/helpers.hpp"

namespace ndops::detail {
namespace {

/// Dense rows up to this long are quicker transposed. A tile must hold a vector of rows, which limits the others.
constexpr std::int64_t kMaxShortRow = 24, kVectorBytes = 64;

/// `rows` is the loop over their starts. Each tile has a row of the softmax in each of its columns.
template <class Real>
void softmax_abreast(const Operand& out, const Operand& x, const LoopAxis<2>& along, Loop<2> rows, bool logarithm) {
  const LoopAxis<2> across = rows.take(0);
  const std::int64_t width = kTileBytes / along.extent / kVectorBytes * (kVectorBytes / sizeof(Real));
  const Loop<4> tiles = tiles_of(across, width, {}, 1, rows);
  parallel_for(threads_for(x.size()), tiles.size(), [&](std::int64_t first, std::int64_t last, int) {
    Tiles target, source;
    target.open(out, {along.strides[0], across.strides[0]}, Tiles::Rows::adjacent, narrowing_to(x.dtype));
    source.open(x, {along.strides[1], across.strides[1]}, Tiles::Rows::adjacent, widening_of(x.dtype));
    tiles.for_each(first, last, [&](const Offsets<4>& at) {
      const TileShape shape{along.extent, std::min(width, across.extent - at[2])};
      softmax_of_columns(static_cast<Real*>(target.begin_write(at[0], shape)),
                         static_cast<const Real*>(source.read(at[1], shape)), shape, logarithm);
      target.end_write(at[0], shape);
    });
  });
}

void softmax_by_rows(Cpu launch, const Operand& out, const Operand& x, int axis, bool logarithm) {
  const Staged source(launch, x, in_rows_along(x, axis)), target(launch, out, in_rows_along(out, axis));
  const Loop<2> rows = loop_around(axis, target.operand().layout, source.operand().layout).in_memory_order(1);
  const std::int64_t length = x.layout.extent(axis), room = round_up(length + 2 * kSoftmaxSpare, kSoftmaxSpare);
  const auto threads = static_cast<int>(std::min<std::int64_t>(threads_for(x.size()), rows.size()));
  switch_floating(x.dtype, [&]<class T>(T) {
    auto* const scratch = launch->scratch<Widened<T>>(threads * room);
    source.load();
    parallel_for(threads, rows.size(), [&](std::int64_t first, std::int64_t last, int thread) {
      rows.for_each(first, last, [&](const Offsets<2>& at) {
        softmax_of(target.operand().as<T>() + at[0], source.operand().as<const T>() + at[1], length, logarithm,
                   scratch + thread * room);
      });
    });
  });
  target.store();
}

}  // namespace

void helpers::softmax(Cpu launch, const Operand& out, const Operand& x, int axis, bool logarithm) {
  const LoopAxis<2> along = axis_of(axis, out.layout, x.layout);
  const Loop<2> rows = loop_around(axis, out.layout, x.layout).in_memory_order(1);
  const std::int64_t longest = has_dense_rows(x, axis) ? kMaxShortRow : kTileBytes / kVectorBytes;
  if (along.extent > longest || rows.rank() == 0 || rows[0].extent < kMinAbreast)
    softmax_by_rows(launch, out, x, axis, logarithm);
  else if (x.dtype == DType::float64) softmax_abreast<double>(out, x, along, rows, logarithm);
  else softmax_abreast<float>(out, x, along, rows, logarithm);
}

}  // namespace ndops::detail
