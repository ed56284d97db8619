// What the executor asks of the outputs that a caller supplies.
#pragma once

#include <ndops/op.hpp>

namespace ndops::detail {

/// Throws unless the supplied outputs are as many as the op has, and none overlaps itself or another.
void check_writable(const OpInfo& op, const Arrays& outputs);
/// Throws unless `supplied` can take a result of this dtype and shape.
void check_matches(std::string_view name, const NDArray& supplied, DType dtype, const Shape& shape);

/// Only arrays for which this is the same can overlap: views of one buffer, or any that are wrapped or exported.
const void* address_space(const NDArray& array);
bool overlap(const NDArray& a, const NDArray& b);
/// Whether each element of one lies exactly on the same element of the other.
bool coincide(const NDArray& a, const NDArray& b);

NDOPS_API std::string output_name(const OpInfo& op, std::size_t i);

}  // namespace ndops::detail
