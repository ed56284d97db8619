// The norms of ../norm.hpp, with a thread for each row.
#include <ndops/type_switch.hpp>

#include "ops/engine/cpu/tasks.hpp"
#include "ops/engine/staging.hpp"
#include "ops/normalize/cpu/kernels.hpp"
#include "ops/normalize/helpers.hpp"

namespace ndops::detail {

void helpers::normalize(Cpu launch, const NormJob& job) {
  const DType real = job.x.dtype == DType::float64 ? DType::float64 : DType::float32;
  const auto widened = [&](const std::optional<Operand>& vector) -> const void* {
    if (!vector) return nullptr;
    const ArrayInfo wide{real, vector->layout};
    return Staged(launch, *vector, vector->dtype == real ? std::nullopt : std::optional(wide)).load().data;
  };
  const void *weight = widened(job.weight), *bias = widened(job.bias);
  const Loop<2> rows = loop_around(job.x.rank() - 1, job.out.layout, job.x.layout).in_memory_order(1);
  const auto threads = static_cast<int>(std::min<std::int64_t>(threads_for(job.x.size()), rows.size()));
  switch_floating(job.x.dtype, [&]<class T>(T) {
    using Real = Widened<T>;
    const normalizing::RowNorm<Real> norm{job.x.shape().back(), static_cast<const Real*>(weight),
                                          static_cast<const Real*>(bias), job.epsilon, job.centres};
    parallel_for_each(threads, rows, [&](const Offsets<2>& at) {
      norm_of(norm, job.out.as<T>() + at[0], job.x.as<const T>() + at[1]);
    });
  });
}

}  // namespace ndops::detail
