// What the statistic family's declarations ask of a backend.
#pragma once

#include <ndops/ops/statistic.hpp>
#include <span>

#include "ops/ragged/helpers.hpp"

namespace ndops::detail {

struct QuantileJob {
  /// Its first axis is for `q`, and the others are over the rows.
  Operand out;
  /// The first element of each sorted row, and how long and how far apart their elements are.
  Operand starts;
  std::int64_t length, stride;
  /// If not null, these cut the rows from the dense vector at `starts`.
  const RaggedRows* ragged;
  std::span<const double> q;
  Interpolation interpolation;
  bool skip_nan;
  /// If not null, the rows are a NeighbourJob's neighbours, and these its counts, in C order.
  const std::int32_t* counts = nullptr;
};

/// Equal bins, of which only the last includes its end.
struct EvenBins {
  /// As NumPy's `linspace` rounds it.
  NDOPS_HOST_DEVICE double edge(std::int64_t bin) const {
#ifdef __CUDA_ARCH__
    return __dmul_rn(static_cast<double>(bin), step) + low;  // which no fused multiply-add may replace
#else
    return static_cast<double>(bin) * step + low;
#endif
  }

  /// `count` for a value that is in none.
  NDOPS_HOST_DEVICE std::int64_t operator()(double value) const {
    if (!(value >= low && value <= high)) return count;
    std::int64_t bin = std::min(static_cast<std::int64_t>((value - low) * per_unit), count - 1);
    while (value < edge(bin)) --bin;
    while (bin + 1 < count && value >= edge(bin + 1)) ++bin;
    return bin;
  }

  std::int64_t count;
  double low, high, step, per_unit;
};

namespace helpers {

void interpolate(Cpu launch, const QuantileJob& job);
void interpolate(Cuda launch, const QuantileJob& job);

/// `sorted` and `positions` are a stable sort of the rows along `axis`, both dense and in C order.
void rank(Cpu launch, const Operand& out, const Operand& sorted, const Operand& positions, int axis, Ties ties);
void rank(Cuda launch, const Operand& out, const Operand& sorted, const Operand& positions, int axis, Ties ties);

/// Shifts each element's ordered key into the low bits of `words`, which is dense, or with `is_first` starts them.
void append_keys(Cpu launch, const Operand& words, const Operand& keys, bool descending, bool is_first);
void append_keys(Cuda launch, const Operand& words, const Operand& keys, bool descending, bool is_first);

/// Writes each element's bin to the dense `numbers`.
void find_bins(Cpu launch, const Operand& numbers, const Operand& x, const EvenBins& bins);
void find_bins(Cuda launch, const Operand& numbers, const Operand& x, const EvenBins& bins);

/// Counts the floats in each bin in one pass. Returns false, having done nothing, unless the bins fit shared memory.
bool count_in_bins(Cuda launch, const Operand& counts, const Operand& x, const EvenBins& bins);

/// Both are dense, of rank 3, and the windows run along the middle axis.
void rolling(Cpu launch, const Operand& out, const Operand& x, const Aggregation& how);
void rolling(Cuda launch, const Operand& out, const Operand& x, const Aggregation& how);
/// The same in one pass. Returns false, having done nothing, if tiles in shared memory would be mostly wasted.
bool roll_in_tiles(Cuda launch, const Operand& out, const Operand& x, const Aggregation& how);

}  // namespace helpers
}  // namespace ndops::detail
