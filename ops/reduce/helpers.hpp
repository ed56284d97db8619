#pragma once

#include "ops/common/backend.hpp"
#include "ops/common/reduction.hpp"

namespace ndops {

enum class Total : std::uint8_t { sum, mean, norm2, product, minimum, maximum, count, any, all };
enum class Moment : std::uint8_t { variance, stdev, logsumexp };

namespace helpers {

/// No TAD is empty. The input of a product is floating or 64 bits wide, and that of a norm or a moment floating.
void reduce_total(Cpu on, const Reduction& job, Total kind);
void reduce_total(Cuda on, const Reduction& job, Total kind);
void reduce_moment(Cpu on, const Reduction& job, Moment kind, std::int64_t ddof);
void reduce_moment(Cuda on, const Reduction& job, Moment kind, std::int64_t ddof);

void softmax(Cpu on, const Operand& out, const Operand& x, int axis, bool logarithm);
void softmax(Cuda on, const Operand& out, const Operand& x, int axis, bool logarithm);

}  // namespace helpers
}  // namespace ndops
