// The norms of ../norm.hpp, with a thread for each row. 16-bit floats pass through rows of float32.
#include "ops/normalize/norm.hpp"

#include "ops/engine/cpu/halves.hpp"
#include "ops/engine/cpu/tasks.hpp"
#include "ops/engine/cpu/vectorised.hpp"
#include "ops/engine/staging.hpp"
#include "ops/normalize/helpers.hpp"

namespace ndops::detail {
namespace {

using namespace normalizing;

/// A row whose elements are folded in the lanes of vectors.
template <class Real>
struct NormRow {
  /// g++ would unroll a shorter loop whole, and then not vectorise it.
  static constexpr int kLanes = 32;

  Real first() const { return *x; }

  double largest() const {
    double tops[kLanes] = {}, top = kLeastMagnitude;
    for_each([&](int lane, double value) { tops[lane] = larger(tops[lane], std::fabs(value)); });
    for (const double own : tops) top = larger(top, own);
    return top;
  }

  Sums sums(const Standardising& how) const {
    double distances[kLanes] = {}, squares[kLanes] = {};
    for_each([&](int lane, double value) {
      const double distance = how.distance(value);
      distances[lane] += distance;
      squares[lane] += distance * distance;
    });
    Sums total{};
    for (int lane = 0; lane < kLanes; ++lane) total = total + Sums{distances[lane], squares[lane]};
    return total;
  }

  void for_each(const auto& add) const {
    std::int64_t i = 0;
    for (; i + kLanes <= length; i += kLanes) {
      for (int lane = 0; lane < kLanes; ++lane) add(lane, x[i + lane]);
    }
    for (int lane = 0; lane < kLanes - 1 && i + lane < length; ++lane) add(lane, x[i + lane]);
  }

  const Real* x;
  std::int64_t length;
};

/// `out` may be `x`.
template <class Real>
void normalize_row(const RowNorm<Real>& norm, Real* out, const Real* x) {
  vectorised([=] {
    const Standardising how = norm.standardising(NormRow<Real>{x, norm.length});
    for (std::int64_t i = 0; i < norm.length; ++i) {
      auto value = static_cast<Real>(how(x[i]));
      if (norm.weight != nullptr) value *= norm.weight[i];
      if (norm.bias != nullptr) value += norm.bias[i];
      out[i] = value;
    }
  });
}

template <class Real>
void normalize_rows(Cpu launch, const NormJob& job) {
  const auto widened = [&](const std::optional<Operand>& vector) -> const Real* {
    if (!vector) return nullptr;
    const ArrayInfo wide{dtype_of<Real>, vector->layout};
    return Staged(launch, *vector, vector->dtype == wide.dtype ? std::nullopt : std::optional(wide))
        .load()
        .template as<Real>();
  };
  const std::int64_t length = job.x.shape().back();
  const RowNorm<Real> norm{length, widened(job.weight), widened(job.bias), job.epsilon, job.centres};

  const Loop<2> rows = loop_around(job.x.rank() - 1, job.out.layout, job.x.layout).in_memory_order(1);
  const auto threads = static_cast<int>(std::min<std::int64_t>(threads_for(job.x.size()), rows.size()));
  const Conversion widening = widening_of(job.x.dtype), narrowing = narrowing_to(job.x.dtype);
  Real* const scratch = widening != nullptr ? launch->scratch<Real>(2 * threads * length) : nullptr;
  parallel_for(threads, rows.size(), [&](std::int64_t first, std::int64_t last, int thread) {
    rows.for_each(first, last, [&](const Offsets<2>& at) {
      if (widening == nullptr) return normalize_row(norm, job.out.as<Real>() + at[0], job.x.as<Real>() + at[1]);
      Real* const row = scratch + 2 * thread * length;
      widening(row, job.x.as<std::uint16_t>() + at[1], length);
      normalize_row(norm, row + length, row);
      narrowing(job.out.as<std::uint16_t>() + at[0], row + length, length);
    });
  });
}

}  // namespace

void helpers::normalize(Cpu launch, const NormJob& job) {
  if (job.x.dtype == DType::float64) normalize_rows<double>(launch, job);
  else normalize_rows<float>(launch, job);
}

}  // namespace ndops::detail
