// What the executor does with a call's inputs before any op sees them.
#pragma once

#include <algorithm>
#include <ndops/op.hpp>

#include "src/executor/operand_list.hpp"

namespace ndops::detail {

/// A call's inputs, checked against the declaration. Each number has become a constant array of rank 0.
class Inputs {
 public:
  /// Throws unless the op takes that many inputs, of those dtypes.
  Inputs(const ErasedOp& op, Arguments given);

  /// How many there are, up to the last that was given.
  std::size_t size() const { return arrays_.size(); }
  /// Null for one that was left out.
  const NDArray* operator[](std::size_t i) const { return arrays_[i]; }
  bool is_number(std::size_t i) const {
    return std::ranges::any_of(numbers_, [&](const NDArray& number) { return &number == arrays_[i]; });
  }
  /// Handles on them all. One that was left out is not `is_usable()`.
  Arrays copies() const;

 private:
  OperandList<const NDArray*, 4> arrays_;
  OperandList<NDArray, 2> numbers_;
};

}  // namespace ndops::detail
