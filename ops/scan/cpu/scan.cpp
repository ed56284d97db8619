// Reduce-then-scan.
//
// A slice is cut into chunks by a rule of shape alone. Each result joins the carry of the earlier chunks to a prefix of
// its own chunk. Threads that share a slice first find the chunks' totals, and a thread that has a slice to itself
// finds them as it goes: the bits are the same.
#include <utility>

#include "ops/engine/cpu/tasks.hpp"
#include "ops/engine/cpu/tile.hpp"
#include "ops/scan/cpu/kernels.hpp"
#include "ops/scan/tuning.hpp"

namespace ndops::detail {
namespace {

using namespace scanning;

/// Strides and offsets are those of the output, the values and the weights.
struct ScanPlan {
  explicit ScanPlan(const ScanJob& job) {
    slice = axis_of(job.axis, job.out.layout, job.values.layout, job.weights.layout);
    for (int k = 0; job.reverse && k < 3; ++k) {
      origin[k] = (slice.extent - 1) * slice.strides[k];
      slice.strides[k] = -slice.strides[k];
    }
    Loop<3> others;
    if (job.out.size() > slice.extent) {
      others = loop_around(job.axis, job.out.layout, job.values.layout, job.weights.layout).in_memory_order(0);
    }
    abreast = others.rank() > 0 && others[0].extent >= kMinColumns &&
              std::abs(others[0].strides[0]) < std::abs(slice.strides[0]);
    neighbours = others.take(0);

    const std::int64_t capacity = kTileBytes / std::max(size_of(job.out.dtype), 4);
    group = std::min(neighbours.extent, abreast ? kMaxColumns : std::max<std::int64_t>(capacity / slice.extent, 1));
    steps = capacity / group;
    chunk = abreast ? std::max(kChunkElements / group, kMinChunkSteps) : kChunkElements;
    groups.add(pieces_of<1>(neighbours, group, 0));
    for (const LoopAxis<3>& axis : others) groups.add(with_counters<1>(axis));
  }

  LoopAxis<3> slice, neighbours;
  Offsets<3> origin{};
  /// Whether neighbouring slices are closer in memory than a slice's elements are, and so advance together.
  bool abreast;
  /// A tile is `steps` of each of a `group` of neighbours. Only slices abreast, or alone, have more than one tile.
  std::int64_t group, steps, chunk;
  /// The counter is a group's first neighbour.
  Loop<4> groups;
};

Conversion conversion_for(DType from, DType to) {
  Conversion conversion = widening_of(from);
  if (size_of(from) == size_of(to)) return conversion;
  switch_source<std::uint64_t>(from, [&]<class From>(From) {
    conversion = [](void* target, const void* source, std::int64_t count) {
      std::copy_n(static_cast<const From*>(source), count, static_cast<std::uint64_t*>(target));
    };
  });
  return conversion;
}

/// One thread's part of a scan.
template <class Operator>
class Scanner {
 public:
  using T = typename Operator::Value;
  using State = typename Operator::State;

  Scanner(const ScanJob& job, const ScanPlan& plan, const Operator& op)
      : plan_(plan), op_(op), exclusive_(job.exclusive) {
    const Operand* operands[] = {&job.out, &job.values, &job.weights};
    for (int k = 0; k <= Operator::kInputs; ++k) {
      const std::int64_t along = plan.slice.strides[k], across = plan.neighbours.strides[k];
      tiles_[k].open(*operands[k], plan.abreast ? TileStrides{along, across} : TileStrides{across, along},
                     Tiles::Rows::anywhere,
                     k == 0 ? narrowing_to(job.out.dtype) : conversion_for(operands[k]->dtype, job.out.dtype));
    }
  }

  void scan_whole(const Offsets<4>& group) {
    State carries[kMaxColumns], totals[kMaxColumns];
    const std::int64_t count = slices_with_state(group);
    std::fill_n(carries, count, op_.identity());
    for (std::int64_t first = 0; first < plan_.slice.extent; first += plan_.chunk) {
      scan_chunk(group, first, carries, totals);
      for (std::int64_t c = 0; c < count; ++c) carries[c] = op_.combine(carries[c], totals[c]);
    }
  }

  /// Finds the totals of the chunk that starts at step `first`, and given carries writes its results.
  void scan_chunk(const Offsets<4>& group, std::int64_t first, const State* carries, State* totals) {
    std::fill_n(totals, slices_with_state(group), op_.identity());
    const std::int64_t last = std::min(first + plan_.chunk, plan_.slice.extent), slices = slices_in(group);
    for (std::int64_t step = first; step < last; step += plan_.steps) {
      const std::int64_t steps = std::min(plan_.steps, last - step);
      const TileShape shape = plan_.abreast ? TileShape{steps, slices} : TileShape{slices, steps};
      const auto offset = [&](int k) { return plan_.origin[k] + group[k] + step * plan_.slice.strides[k]; };
      const auto read = [&](int k) {
        return Rows<const T>{static_cast<const T*>(tiles_[k].read(offset(k), shape)), tiles_[k].pitch(shape)};
      };
      const Rows<T> out{static_cast<T*>(tiles_[0].begin_write(offset(0), shape)), tiles_[0].pitch(shape)};
      const Rows<const T> values = read(1);
      const ScanTile<Operator> tile{op_, shape, out, values, Operator::kInputs == 2 ? read(2) : values, exclusive_};

      if (carries == nullptr) {
        plan_.abreast ? tile.total_columns(totals) : tile.total_row(*totals);
      } else {
        plan_.abreast ? tile.scan_columns(carries, totals) : tile.scan_rows(*carries, *totals);
        tiles_[0].end_write(offset(0), shape);
      }
    }
  }

  std::int64_t slices_with_state(const Offsets<4>& group) const { return plan_.abreast ? slices_in(group) : 1; }

 private:
  std::int64_t slices_in(const Offsets<4>& group) const {
    return std::min(plan_.group, plan_.neighbours.extent - group[3]);
  }

  const ScanPlan& plan_;
  Operator op_;
  bool exclusive_;
  Tiles tiles_[1 + Operator::kInputs];
};

template <class Operator>
void scan_with(Cpu launch, const ScanJob& job, const Operator& op) {
  using State = typename Operator::State;
  const ScanPlan plan(job);
  const int threads = threads_for(job.out.size());
  if (plan.groups.size() >= threads || plan.slice.extent <= plan.chunk) {
    return parallel_for(threads, plan.groups.size(), [&](std::int64_t first, std::int64_t last, int) {
      Scanner<Operator> scanner(job, plan, op);
      plan.groups.for_each(first, last, [&](const Offsets<4>& group) { scanner.scan_whole(group); });
    });
  }

  const std::int64_t chunks = ceil_div(plan.slice.extent, plan.chunk), tasks = plan.groups.size() * chunks;
  State* const states = launch->scratch<State>(tasks * plan.group);
  const auto pass = [&](bool writes) {
    parallel_for(threads, tasks, [&](std::int64_t first, std::int64_t last, int) {
      Scanner<Operator> scanner(job, plan, op);
      for (std::int64_t task = first; task < last; ++task) {
        plan.groups.for_each(task / chunks, task / chunks + 1, [&](const Offsets<4>& group) {
          State totals[kMaxColumns];
          std::fill_n(totals, plan.group, op.identity());
          scanner.scan_chunk(group, task % chunks * plan.chunk, writes ? states + task * plan.group : nullptr, totals);
          std::copy_n(totals, plan.group, states + task * plan.group);
        });
      }
    });
  };
  pass(false);
  for (std::int64_t start = 0; start < tasks; start += chunks) {
    State carries[kMaxColumns];
    std::fill_n(carries, plan.group, op.identity());
    for (State* state = states + start * plan.group; state < states + (start + chunks) * plan.group;) {
      for (State& carry : std::span(carries, plan.group)) {
        carry = op.combine(carry, std::exchange(*state++, carry));
      }
    }
  }
  pass(true);
}

}  // namespace

void helpers::scan(Cpu launch, const ScanJob& job) {
  // Tiles of 16-bit floats are widened, so those take the operators of `float`.
  static const Operand kFloats;
  const Operand& like = widening_of(job.out.dtype) != nullptr ? kFloats : job.out;
  switch_operator<Summed>({job.kind, job.axis, job.exclusive, job.reverse, like, like, like},
                          [&]<class Operator>(const Operator& op) {
                            if constexpr (!HalfFloat<typename Operator::Value>) scan_with(launch, job, op);
                          });
}

}  // namespace ndops::detail
