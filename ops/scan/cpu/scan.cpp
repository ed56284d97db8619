#include "ops/scan/operators.hpp"
#include "shape/loop.hpp"

namespace ndops {
namespace {

using namespace scanning;

/// A sum that runs in sequence needs float64 to stay accurate.
template <class T>
using Summed = std::conditional_t<Floating<T>, double, Wrapping<T>>;

/// Lanes that are neighbours in memory advance together, this many at a time.
constexpr std::int64_t kColumnsTogether = 256;

template <class From, class Operator>
void scan_lanes(const ScanJob& job, const Operator& op) {
  using T = typename Operator::Value;
  const auto lane = axis_of(job.axis, job.out.layout, job.values.layout, job.weights.layout);
  auto others = loop_around(job.axis, job.out.layout, job.values.layout, job.weights.layout).in_memory_order(0);
  const bool has_columns = others.rank() > 0 && std::abs(others[0].strides[0]) < std::abs(lane.strides[0]);
  const auto columns = others.take(has_columns ? 0 : -1);

  others.for_each([&](const Offsets<3>& start) {
    for (std::int64_t first = 0; first < columns.extent; first += kColumnsTogether) {
      const std::int64_t count = std::min(kColumnsTogether, columns.extent - first);
      typename Operator::State states[kColumnsTogether];
      std::fill_n(states, count, op.identity());
      for (std::int64_t step = 0; step < lane.extent; ++step) {
        const std::int64_t i = job.reverse ? lane.extent - 1 - step : step;
        for (std::int64_t c = 0; c < count; ++c) {
          const auto at = [&](int k) { return start[k] + i * lane.strides[k] + (first + c) * columns.strides[k]; };
          const auto before = states[c];
          const T weight = Operator::kInputs == 2 ? job.weights.as<T>()[at(2)] : T{};
          states[c] = op.combine(before, op.lift(convert<T>(job.values.as<From>()[at(1)]), weight));
          job.out.as<T>()[at(0)] = op.lower(job.exclusive ? before : states[c]);
        }
      }
    }
  });
}

}  // namespace

void helpers::scan(Cpu, const ScanJob& job) {
  switch_operator<Summed>(job, [&]<class Operator>(const Operator& op) {
    switch_source<typename Operator::Value>(job.values.dtype, [&]<class From>(From) { scan_lanes<From>(job, op); });
  });
}

}  // namespace ndops
