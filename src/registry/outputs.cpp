#include "src/registry/outputs.hpp"

#include "shape/fail.hpp"
#include "shape/overlap.hpp"
#include "src/memory/buffer.hpp"

namespace ndops::detail {
namespace {

/// Separately wrapped arrays can be the same memory, so they are placed by address.
Footprint footprint(const NDArray& array) {
  const auto start = reinterpret_cast<std::intptr_t>(array.buffer()->shared_memory());
  return {array.shape_info(), start + array.offset() * size_of(array.dtype()), size_of(array.dtype())};
}

bool comparable(const NDArray& a, const NDArray& b) {
  return a.shares_buffer_with(b) || (a.buffer()->shared_memory() != nullptr && b.buffer()->shared_memory() != nullptr);
}

}  // namespace

bool overlap(const NDArray& a, const NDArray& b) { return comparable(a, b) && overlap(footprint(a), footprint(b)); }

bool coincide(const NDArray& a, const NDArray& b) { return comparable(a, b) && coincide(footprint(a), footprint(b)); }

std::string output_name(const OpInfo& op, std::size_t i) {
  return op.output_repeats ? text("{}[{}]", op.outputs[0], i) : op.outputs[i];
}

void check_writable(const OpInfo& op, const Arrays& outputs) {
  if (outputs.size() != op.outputs.size() && !op.output_repeats) {
    fail<ArgumentError>("'out' must have {} array{} ({}), got {}", op.outputs.size(), op.outputs.size() == 1 ? "" : "s",
                        joined(op.outputs, std::identity()), outputs.size());
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (overlaps_itself(outputs[i].shape_info())) {
      fail<ArgumentError>("the output '{}' must not overlap itself, got strides {} for {}", output_name(op, i),
                          outputs[i].strides(), outputs[i].shape());
    }
    for (std::size_t j = 0; j < i; ++j) {
      if (overlap(outputs[j], outputs[i])) {
        fail<ArgumentError>("the outputs '{}' and '{}' must not overlap", output_name(op, j), output_name(op, i));
      }
    }
  }
}

void check_matches(std::string_view name, const NDArray& supplied, DType dtype, const Shape& shape) {
  if (supplied.dtype() != dtype) fail<DTypeError>("the output '{}' must be {}, got {}", name, dtype, supplied.dtype());
  if (supplied.shape() != shape) {
    fail<ShapeError>("the output '{}' must have shape {}, got {}", name, shape, supplied.shape());
  }
}

}  // namespace ndops::detail
