// What the elementwise family's declarations ask of a backend.
#pragma once

#include "ops/elementwise/arithmetic.hpp"
#include "ops/elementwise/logic.hpp"
#include "ops/elementwise/maths.hpp"
#include "ops/engine/backend.hpp"

namespace ndops::detail::elementwise {

/// The inputs broadcast to `out`. Those that the functor lacks are null.
struct MapJob {
  const Operand& out;
  std::array<const Operand*, 3> inputs;
  /// The dtype to which each input is converted as it loads.
  std::array<DType, 3> dtypes;
  /// Whether a comparison has no one dtype for its inputs.
  bool compares_kinds;
  /// If `out` is a tile of a larger job, the size of that.
  std::int64_t whole_size = 0;

  bool is_mixed() const {
    for (int i = 0; i < 3 && inputs[i] != nullptr; ++i) {
      if (inputs[i]->dtype != dtypes[i]) return true;
    }
    return compares_kinds;
  }
};

/// For a job that `compares_kinds`, whose dtypes are two of int64, uint64 and float64. Calls `f(A{}, B{}, comparison,
/// first)`, where input `first` is the one to take as an A. Swapping the inputs halves the number of kernels.
template <class F>
void switch_widest_pair(Comparison comparison, const MapJob& job, F f) {
  const int first = job.dtypes[0] < job.dtypes[1] ? 0 : 1;
  if (first == 1) std::swap(comparison.below, comparison.above);
  if (job.dtypes[1 - first] == DType::uint64) f(std::int64_t{}, std::uint64_t{}, comparison, first);
  else if (job.dtypes[first] == DType::int64) f(std::int64_t{}, double{}, comparison, first);
  else f(std::uint64_t{}, double{}, comparison, first);
}

}  // namespace ndops::detail::elementwise

namespace ndops::detail::helpers {

/// Applies a functor at each position. Each list of functors compiles in a file of its own name.
void apply(Cpu launch, const elementwise::Arithmetic& functor, const elementwise::MapJob& job);
void apply(Cpu launch, const elementwise::Logic& functor, const elementwise::MapJob& job);
void apply(Cpu launch, const elementwise::Maths& functor, const elementwise::MapJob& job);
void apply(Cuda launch, const elementwise::Arithmetic& functor, const elementwise::MapJob& job);
void apply(Cuda launch, const elementwise::Logic& functor, const elementwise::MapJob& job);
void apply(Cuda launch, const elementwise::Maths& functor, const elementwise::MapJob& job);

}  // namespace ndops::detail::helpers
