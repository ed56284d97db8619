// Stages softmax's rows as dense ones, and shares them among threads.
#include <ndops/type_switch.hpp>

#include "ops/engine/cpu/tasks.hpp"
#include "ops/engine/staging.hpp"
#include "ops/normalize/cpu/softmax_row.hpp"
#include "ops/normalize/helpers.hpp"

namespace ndops::detail {

void helpers::softmax(Cpu launch, const Operand& out, const Operand& x, int axis, bool logarithm) {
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

}  // namespace ndops::detail
