#include "src/registry/assign.hpp"

#include "src/registry/registry.hpp"

namespace ndops::detail {

void assign(const NDArray& target, const NDArray& source, const Context& context) {
  static const ErasedOp& op = find_op("assign");
  const NoOptions options;
  run(op, std::span(&source, 1), &options, {.out = {target}, .context = context});
}

NDArray dense_copy(const NDArray& source, DType dtype, const Context& context) {
  NDArray result = NDArray::empty(source.shape(), dtype);
  assign(result, source, context);
  return result;
}

}  // namespace ndops::detail
