#include "shape/fail.hpp"

namespace ndops {

Error::Error(std::string detail) : detail_(std::move(detail)), message_("ndops: " + detail_) {}

void Error::set_op(std::string_view op) {
  op_ = op;
  message_ = detail::text("ndops: {}: {}", op_, detail_);
}

OutOfMemoryError::OutOfMemoryError(std::size_t bytes, std::string_view where)
    : Error(detail::text("out of {} memory: could not allocate {} bytes", where, bytes)), bytes_(bytes) {}

}  // namespace ndops
