// The reducer behind argmax and argmin when they leave NaNs out.
#pragma once

#include <ndops/type_switch.hpp>

#include "ops/engine/copy.hpp"
#include "ops/engine/reduce.hpp"
#include "ops/engine/visit.hpp"
#include "ops/search/helpers.hpp"

namespace ndops::detail {

/// A rank of NaN means that there has been no number.
template <class Real>
struct FirstHighestNumber {
  struct State {
    Real rank;
    std::int64_t position;
  };

  NDOPS_HOST_DEVICE static State identity() { return {std::numeric_limits<Real>::quiet_NaN(), 0}; }
  NDOPS_HOST_DEVICE static State combine(State a, State b) {
    return a.rank != a.rank || b.rank > a.rank || (b.rank == a.rank && b.position < a.position) ? b : a;
  }
  NDOPS_HOST_DEVICE static void store(void* out, std::int64_t offset, State state) {
    static_cast<std::int64_t*>(out)[offset] = state.rank == state.rank ? state.position : -1;
  }
};

template <class T, class Real = Widened<T>>
struct FirstExtremeNumber : FirstHighestNumber<Real> {
  using Value = T;
  using Merger = FirstHighestNumber<Real>;
  static constexpr bool kWantsPositions = true;
  struct Partial {
    Real rank;
    int number;
  };

  NDOPS_HOST_DEVICE static Partial start() { return {Merger::identity().rank, 0}; }
  NDOPS_HOST_DEVICE void add(Partial& best, T value, int number) const {
    if (const Real rank = widen(value) * sign; rank > best.rank || best.rank != best.rank) best = {rank, number};
  }
  NDOPS_HOST_DEVICE static typename Merger::State finish(Partial best, std::int64_t first, std::int64_t index_stride) {
    return {best.rank, first + best.number * index_stride};
  }

  Real sign;
};

struct CheckFound {
  NDOPS_HOST_DEVICE void operator()(const Offsets<1>& /*at*/, std::int64_t number) const {
    if (positions[number] < 0) report(number);
  }

  const std::int64_t* positions;
  FaultReport report;
};

template <class Backend>
void find_extreme_numbers(Backend launch, const Reduction& job, Seek seek) {
  const Operand positions = launch->scratch(DType::int64, job.out.shape());
  switch_floating(job.in.dtype, [&]<class T>(T) {
    reduce(launch, {positions, job.in, job.axes}, FirstExtremeNumber<T>{{}, seek == Seek::maximum ? 1.0F : -1.0F});
  });
  const FaultReport report = launch->fault_report("'x' must have a number for each result, got only NaNs for one");
  check_all(launch, positions.size(), CheckFound{positions.as<std::int64_t>(), report}, report);
  helpers::copy(launch, job.out, positions);
}

}  // namespace ndops::detail
