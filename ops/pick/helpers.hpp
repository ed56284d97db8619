// What the pick family's declarations ask of a backend.
#pragma once

#include <optional>

#include "ops/engine/backend.hpp"

namespace ndops::detail {

struct SampleJob {
  /// Dense vectors, with an element for each row.
  Operand out, draws;
  /// A matrix with dense rows.
  Operand logits;
  /// If not null, the rows are sorted, best first, and this dense matrix has the token that each logit stands for.
  const std::int64_t* tokens;
  double temperature, top_p;
};

/// The kept positions are the launch's first output.
struct SuppressionJob {
  const Operand& boxes;
  /// Null if all are of one class.
  const Operand* classes;
  /// The boxes' positions, best first, in scratch memory that the helper may overwrite.
  const Operand& order;
  double threshold;
  /// If there is one, the output has its shape already.
  std::optional<std::int64_t> capacity;
};

namespace helpers {

void sample(Cpu launch, const SampleJob& job);
void sample(Cuda launch, const SampleJob& job);

void suppress(Cpu launch, const SuppressionJob& job);
void suppress(Cuda launch, const SuppressionJob& job);

}  // namespace helpers
}  // namespace ndops::detail
