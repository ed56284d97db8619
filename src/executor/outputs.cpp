#include "src/executor/outputs.hpp"

#include <unordered_map>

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

bool comparable(const NDArray& a, const NDArray& b) { return address_space(a) == address_space(b); }

void check_apart(const OpInfo& op, const Arrays& outputs) {
  std::unordered_map<const void*, std::vector<std::size_t>> spaces;
  for (std::size_t i = 0; i < outputs.size(); ++i) spaces[address_space(outputs[i])].push_back(i);
  for (std::size_t first = 0; first < outputs.size(); ++first) {
    const std::vector<std::size_t>& members = spaces[address_space(outputs[first])];
    if (members.front() != first) continue;
    std::vector<Footprint> footprints;
    footprints.reserve(members.size());
    for (const std::size_t i : members) footprints.push_back(footprint(outputs[i]));
    if (const auto found = find_overlap(footprints)) {
      fail<ArgumentError>("the outputs '{}' and '{}' must not overlap", output_name(op, members[found->first]),
                          output_name(op, members[found->second]));
    }
  }
}

}  // namespace

const void* address_space(const NDArray& array) {
  return array.buffer()->shared_memory() != nullptr ? nullptr : array.buffer().get();
}

bool overlap(const NDArray& a, const NDArray& b) { return comparable(a, b) && overlap(footprint(a), footprint(b)); }

bool coincide(const NDArray& a, const NDArray& b) { return comparable(a, b) && coincide(footprint(a), footprint(b)); }

std::string output_name(const OpInfo& op, std::size_t i) {
  return op.output_repeats ? text("{}[{}]", op.outputs[0], i) : op.outputs[i];
}

void check_writable(const OpInfo& op, const Arrays& outputs) {
  if (outputs.size() != op.outputs.size() && !op.output_repeats) {
    fail<ArgumentError>("'out' must have {} array{} ({}), got {}", op.outputs.size(), op.outputs.size() == 1 ? "" : "s",
                        joined(op.outputs), outputs.size());
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (overlaps_itself(outputs[i].shape_info())) {
      fail<ArgumentError>("the output '{}' must not overlap itself, got strides {} for {}", output_name(op, i),
                          outputs[i].strides(), outputs[i].shape());
    }
  }
  if (outputs.size() > 2 || (outputs.size() == 2 && comparable(outputs[0], outputs[1]))) check_apart(op, outputs);
}

void check_matches(std::string_view name, const NDArray& supplied, DType dtype, const Shape& shape) {
  if (supplied.dtype() != dtype) fail<DTypeError>("the output '{}' must be {}, got {}", name, dtype, supplied.dtype());
  if (supplied.shape() != shape) {
    fail<ShapeError>("the output '{}' must have shape {}, got {}", name, shape, supplied.shape());
  }
}

}  // namespace ndops::detail
