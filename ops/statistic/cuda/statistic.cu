// Compiles ../keys.hpp, ../rolling.hpp and ../sorted_rows.hpp for the visit engine.
#include "ops/statistic/keys.hpp"
#include "ops/statistic/rolling.hpp"
#include "ops/statistic/sorted_rows.hpp"

namespace ndops::detail {

void helpers::interpolate(Cuda launch, const QuantileJob& job) { statistic::interpolate(launch, job); }

void helpers::rank(Cuda launch, const Operand& out, const Operand& sorted, const Operand& positions, int axis,
                   Ties ties) {
  statistic::rank(launch, out, sorted, positions, axis, ties);
}

void helpers::append_keys(Cuda launch, const Operand& words, const Operand& keys, bool descending, bool is_first) {
  statistic::append_keys(launch, words, keys, descending, is_first);
}

void helpers::find_bins(Cuda launch, const Operand& numbers, const Operand& x, const EvenBins& bins) {
  statistic::find_bins(launch, numbers, x, bins);
}

void helpers::rolling(Cuda launch, const Operand& out, const Operand& x, const Aggregation& how) {
  if (!roll_in_tiles(launch, out, x, how)) statistic::rolling(launch, out, x, how);
}

}  // namespace ndops::detail
