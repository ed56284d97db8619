#include "src/runtime/data_fault.hpp"

#include <ndops/scalar.hpp>

#include "shape/fail.hpp"

namespace ndops {

using namespace detail;

void detail::throw_data_fault(const DataFault& fault) {
  const Scalar value = fault.is_unsigned ? Scalar(static_cast<std::uint64_t>(fault.value)) : Scalar(fault.value);
  std::string message = fault.message;
  for (const auto& [field, number] :
       {std::pair<std::string_view, Scalar>("{value}", value), {"{limit}", fault.limit}}) {
    if (const std::size_t at = message.find(field); at != std::string::npos)
      message.replace(at, field.size(), to_string(number));
  }
  IndexError error(message);
  error.set_op(fault.op);
  throw error;
}

}  // namespace ndops
