#include <ndops/type_switch.hpp>

#include "ops/common/cpu/dense_lanes.hpp"
#include "ops/common/cpu/tasks.hpp"
#include "ops/reduce/cpu/softmax_lane.hpp"
#include "ops/reduce/helpers.hpp"

namespace ndops {

void helpers::softmax(Cpu on, const Operand& out, const Operand& x, int axis, bool logarithm) {
  const DenseLanes source(on, x, axis), target(on, out, axis);
  const Loop<2> lanes = loop_around(axis, target.operand().layout, source.operand().layout).in_memory_order(1);
  const std::int64_t length = x.layout.extent(axis), room = round_up(length + 2 * kSoftmaxSpare, kSoftmaxSpare);
  const auto threads = static_cast<int>(std::min<std::int64_t>(threads_for(x.size()), lanes.size()));
  switch_floating(x.dtype, [&]<class T>(T) {
    auto* const scratch = on->scratch<Widened<T>>(threads * room);
    source.load();
    parallel_for(threads, lanes.size(), [&](std::int64_t first, std::int64_t last, int thread) {
      lanes.for_each(first, last, [&](const Offsets<2>& at) {
        softmax_of(target.operand().as<T>() + at[0], source.operand().as<const T>() + at[1], length, logarithm,
                   scratch + thread * room);
      });
    });
  });
  target.store();
}

}  // namespace ndops
