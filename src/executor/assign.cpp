#include "src/executor/assign.hpp"

#include "src/memory/buffer.hpp"
#include "src/registry/registry.hpp"

namespace ndops::detail {

void assign(const NDArray& target, const NDArray& source, const Context& context) {
  static const ErasedOp& op = find_op("assign");
  const NoOptions options;
  run(op, {source}, &options, {.out = {target}, .context = context});
}

NDArray dense_copy(const NDArray& source, DType dtype, const Context& context) {
  NDArray result = NDArray::empty(source.shape(), dtype);
  assign(result, source, context);
  return result;
}

bool may_have_loose_bools(const NDArray& array) {
  return array.dtype() == DType::boolean && array.buffer()->was_shared();
}

NDArray strict_bools(const NDArray& array, const Context& context) {
  return dense_copy({array.buffer(), array.shape_info(), DType::uint8, array.offset()}, DType::boolean, context);
}

}  // namespace ndops::detail
