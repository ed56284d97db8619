// What the group family's declarations ask of a backend.
#pragma once

#include "ops/engine/indices.hpp"

namespace ndops::detail::helpers {

/// Resolves and writes the launch's four outputs, from the stably sorted elements and their positions.
void unique(Cpu launch, const Operand& sorted, const Operand& positions);
void unique(Cuda launch, const Operand& sorted, const Operand& positions);

/// Adds to `counts`.
void bincount(Cpu launch, const Operand& counts, const ShapeInfo& layout, const Indices& bins);
void bincount(Cuda launch, const Operand& counts, const ShapeInfo& layout, const Indices& bins);

}  // namespace ndops::detail::helpers
