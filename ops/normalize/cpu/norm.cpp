// Compiles ../norm.hpp with a thread for each row. 16-bit floats pass through rows of float32.
#include "ops/normalize/norm.hpp"

#include "ops/engine/cpu/halves.hpp"
#include "ops/engine/cpu/tasks.hpp"
#include "ops/engine/cpu/vectorised.hpp"
#include "ops/engine/staging.hpp"
#include "ops/normalize/helpers.hpp"

namespace ndops::detail {
namespace {

struct OneThread {
  /// g++ would unroll a shorter loop whole, and then not vectorise it.
  static constexpr int kLanes = 32;
  static std::int64_t rank() { return 0; }
  static std::int64_t size() { return 1; }
  static auto total(auto value, auto /*combine*/) { return value; }
};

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
  const normalizing::RowNorm<Real> norm{length, widened(job.weight), widened(job.bias), std::sqrt(job.epsilon),
                                        job.centres};
  const auto normalize = [&](Real* out, const Real* x) { vectorised([=] { norm(OneThread(), out, x); }); };

  const Loop<2> rows = loop_around(job.x.rank() - 1, job.out.layout, job.x.layout).in_memory_order(1);
  const auto threads = static_cast<int>(std::min<std::int64_t>(threads_for(job.x.size()), rows.size()));
  const Conversion widening = widening_of(job.x.dtype), narrowing = narrowing_to(job.x.dtype);
  Real* const scratch = widening != nullptr ? launch->scratch<Real>(2 * threads * length) : nullptr;
  parallel_for(threads, rows.size(), [&](std::int64_t first, std::int64_t last, int thread) {
    rows.for_each(first, last, [&](const Offsets<2>& at) {
      if (widening == nullptr) return normalize(job.out.as<Real>() + at[0], job.x.as<Real>() + at[1]);
      Real* const row = scratch + 2 * thread * length;
      widening(row, job.x.as<std::uint16_t>() + at[1], length);
      normalize(row + length, row);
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
