// Compiles ../keys.hpp, ../rolling.hpp and ../sorted_rows.hpp for the visit engine.
#include "ops/statistic/keys.hpp"
#include "ops/statistic/rolling.hpp"
#include "ops/statistic/sorted_rows.hpp"

namespace ndops::detail {

void helpers::interpolate(Cpu launch, const QuantileJob& job) { statistic::interpolate(launch, job); }

void helpers::rank(Cpu launch, const Operand& out, const Operand& sorted, const Operand& positions, int axis,
                   Ties ties) {
  statistic::rank(launch, out, sorted, positions, axis, ties);
}

void helpers::append_keys(Cpu launch, const Operand& words, const Operand& keys, bool descending, bool is_first) {
  statistic::append_keys(launch, words, keys, descending, is_first);
}

void helpers::find_bins(Cpu launch, const Operand& numbers, const Operand& x, const EvenBins& bins) {
  statistic::find_bins(launch, numbers, x, bins);
}

void helpers::rolling(Cpu launch, const Operand& out, const Operand& x, const Aggregation& how) {
  statistic::rolling(launch, out, x, how);
}

}  // namespace ndops::detail
