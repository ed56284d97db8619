// What the declarations of ops over ragged rows, groups and windows share.
#pragma once

#include <ndops/ops/aggregate.hpp>

#include "ops/declare/declare.hpp"

namespace ndops::detail {

/// Has input 0 cast if the aggregate needs floats, and returns the result's dtype. Those past `last` are refused.
inline DType infer_aggregate(Inference& op, Aggregate kind, Aggregate last = Aggregate::stdev) {
  if (kind > last) {
    const auto names = option_names(kind);
    fail<ArgumentError>("'reduction' must be one of {}, got {}",
                        joined(std::span(names).first(static_cast<std::size_t>(last) + 1)),
                        names.at(static_cast<std::size_t>(kind)));
  }
  const DType x = op.input(0).dtype;
  if (kind <= Aggregate::prod) return accumulated_dtype(x);
  if (kind <= Aggregate::max) return x;
  op.cast_input(0, float_valued(x));
  return float_valued(x);
}

template <class Options>
Option<Options> correction_option() {
  return {"correction", &Options::correction, "A variance's divisor is the number of elements less this."};
}

}  // namespace ndops::detail
