// What the reduce family's declarations ask of a backend.
#pragma once

#include "ops/engine/backend.hpp"
#include "ops/engine/monoids.hpp"
#include "ops/engine/reduction.hpp"

namespace ndops::detail {

enum class Total : std::uint8_t { sum, mean, norm2, product, minimum, maximum, count, any, all };
enum class Moment : std::uint8_t { variance, stdev, logsumexp };

namespace helpers {

/// No TAD is empty. The input of a product is floating or 64 bits wide, and that of a norm or a moment floating.
void reduce_total(Cpu launch, const Reduction& job, Total kind);
void reduce_total(Cuda launch, const Reduction& job, Total kind);
void reduce_moment(Cpu launch, const Reduction& job, Moment kind, std::int64_t ddof);
void reduce_moment(Cuda launch, const Reduction& job, Moment kind, std::int64_t ddof);
/// Gives each TAD's sum of exponentials as exp(out) * (1 + rest). `out` has the input's widened dtype, and `rests` is
/// laid out like it.
void sum_exponentials(Cuda launch, const Reduction& job, void* rests);
/// Leaves NaNs out of any aggregate but a product. The input and the output are floating.
void reduce_numbers(Cpu launch, const Reduction& job, const Aggregation& how);
void reduce_numbers(Cuda launch, const Reduction& job, const Aggregation& how);

}  // namespace helpers
}  // namespace ndops::detail
