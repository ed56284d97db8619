// The CPU's gathers and puts.
#include <cstring>
#include <ndops/type_switch.hpp>

#include "ops/engine/copy.hpp"
#include "ops/engine/cpu/visit.hpp"
#include "ops/index/lookups.hpp"

namespace ndops::detail {

namespace {

/// Calls `move(offset in the indexed array, offset in the other)` for some visits of a loop whose offsets are in the
/// indexed array's starts, the other array, and the indices. They count from `origin`.
template <class Index, class Move>
void move_elements(const Loop<3>& loop, std::int64_t first, std::int64_t last, const Offsets<3>& origin, Index indices,
                   std::int64_t stride, Move move) {
  const Offsets<3> steps = innermost(loop).strides;
  for_each_run(loop, first, last, [&](const Offsets<3>& at, std::int64_t count) {
    const auto run = [=, start = origin[0] + at[0], other = origin[1] + at[1], index = origin[2] + at[2]](
                         Offsets<3> step, std::int64_t scale) {
      for (std::int64_t i = 0; i < count; ++i)
        move(start + i * step[0] + indices.at(index + i * step[2]) * scale, other + i * step[1]);
    };
    // Constant strides halve the instructions of the commonest case.
    if (steps == Offsets<3>{0, 1, 1} && stride == 1) run({0, 1, 1}, 1);
    else run(steps, stride);
  });
}

}  // namespace

void helpers::gather(Cpu /*launch*/, const Operand& out, const Indexed& from) {
  const Loop<3> loop = loop_over(from.starts.layout, out.layout, from.index_layout).in_memory_order(1);
  const bool takes_rows = innermost(loop).strides == Offsets<3>{1, 1, 0};
  switch_width(out.dtype, [&]<class T>(T) {
    from.indices.specialise([&](const auto& indices) {
      parallel_for(threads_for(loop.size()), loop.size(), [&](std::int64_t first, std::int64_t last, int) {
        T *target = out.as<T>(), *source = from.starts.as<T>();
        if (takes_rows) {
          for_each_run(loop, first, last, [=, stride = from.stride](const Offsets<3>& at, std::int64_t count) {
            std::memcpy(target + at[1], source + at[0] + indices.at(at[2]) * stride, count * sizeof(T));
          });
        } else {
          move_elements(loop, first, last, {}, indices, from.stride,
                        [=](std::int64_t indexed, std::int64_t other) { target[other] = source[indexed]; });
        }
      });
    });
  });
}

// Threads share out an axis along which the target moves, so no two write to one place. Each visits in order, and so
// the last write wins by itself.
void helpers::put(Cpu launch, const PutJob& job) {
  const Operand &out = job.out, &values = job.values;
  copy_or_cast(launch, out, job.x);
  const Indexed to{out.view(starts_along(out.layout, job.axis, job.places)), out.layout.stride(job.axis),
                   job.index_layout, job.indices};
  const Loop<3> loop = loop_over(to.starts.layout, values.layout, to.index_layout).merged();
  int outer = loop.rank() - 1;
  while (outer >= 0 && loop[outer].strides[0] == 0) --outer;
  const LoopAxis<3> shared = outer < 0 ? LoopAxis<3>() : loop[outer];
  // There is one share for each thread, because along an inner axis smaller ones would cut the cache lines.
  const int threads = threads_for(loop.size());
  const std::int64_t shares = std::min<std::int64_t>(threads, shared.extent);
  parallel_for(threads, shares, [&](std::int64_t first, std::int64_t last, int) {
    const std::int64_t begin = shared.extent * first / shares, end = shared.extent * last / shares;
    Loop<3> part;
    for (int i = 0; i < loop.rank(); ++i) part.add(i == outer ? LoopAxis<3>{end - begin, shared.strides} : loop[i]);
    const Offsets<3> origin{begin * shared.strides[0], begin * shared.strides[1], begin * shared.strides[2]};
    switch_width(values.dtype, [&]<class T>(T) {
      to.indices.specialise([&](const auto& indices) {
        move_elements(part, 0, part.size(), origin, indices, to.stride,
                      [target = to.starts.as<T>(), source = values.as<T>()](std::int64_t indexed, std::int64_t other) {
                        target[indexed] = source[other];
                      });
      });
    });
  });
}

void helpers::gather_or_fill(Cpu launch, const Operand& out, const Indexed& from, std::uint64_t fill) {
  indexing::gather_or_fill(launch, out, from, fill);
}

void helpers::flatten_coordinates(Cpu launch, const Operand& out, const Operand& coordinates, const Shape& shape) {
  indexing::flatten_coordinates(launch, out, coordinates, shape);
}

}  // namespace ndops::detail
