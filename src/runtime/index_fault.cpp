#include "src/runtime/index_fault.hpp"

#include <ndops/scalar.hpp>

#include "shape/fail.hpp"

namespace ndops {

void detail::throw_index_error(const IndexFault& fault) {
  const Scalar index = fault.is_unsigned ? Scalar(static_cast<std::uint64_t>(fault.index)) : Scalar(fault.index);
  IndexError error(text("an index must be within an extent of {}, got {}", fault.extent, to_string(index)));
  if (fault.op != nullptr) error.set_op(fault.op);
  throw error;
}

}  // namespace ndops
