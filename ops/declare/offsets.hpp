// What the declarations of ops that take offsets share. The offsets are input 1, and cut axis 0 of input 0.
#pragma once

#include "ops/declare/declare.hpp"

namespace ndops::detail {

inline InputInfo offsets_input() { return {"offsets", DTypeSet::integers()}; }

/// Has the offsets cast to int64, and returns how many rows they make. The helper runs even for an empty result, to
/// check them.
inline std::int64_t infer_rows(Inference& op) {
  check_has_axes("x", op.input(0));
  check_is_vector("offsets", op.input(1));
  const std::int64_t rows = op.input(1).size() - 1, length = op.input(0).shape()[0];
  if (rows < 0) fail<ShapeError>("'offsets' must have an element more than there are rows, got none");
  if (rows == 0 && length > 0)
    fail<IndexError>("'offsets' must start at 0 and end at {}, the length of 'x', got only one", length);
  op.always_run();
  op.cast_input(1, DType::int64);
  return rows;
}

}  // namespace ndops::detail
