// What the cases of layers share.
#pragma once

#include "tests/ops/cases.hpp"

namespace tests {

inline DType promoted(std::span<const Tensor> tensors) {
  DType dtype = tensors[0].dtype;
  for (const Tensor& one : tensors) dtype = nd::promote(dtype, one.dtype);
  return dtype;
}

inline std::optional<nd::NDArray> if_given(const nd::Arrays& inputs, std::size_t i) {
  return i < inputs.size() ? std::optional(inputs[i]) : std::nullopt;
}

}  // namespace tests
