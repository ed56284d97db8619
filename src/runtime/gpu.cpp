#include "src/runtime/gpu.hpp"

#include "src/runtime/stream.hpp"

namespace ndops::detail {

Gpu::Gpu(std::shared_ptr<Driver> driver, int index) : driver_(std::move(driver)), index_(index) {}

std::shared_ptr<Stream> Gpu::create_stream(StreamKind kind) {
  const DeviceScope scope(*driver_, index_);
  StreamHandle handle = driver_->create_stream(kind);
  auto stream = std::make_shared<Stream>(shared_from_this(), handle, true);
  const std::scoped_lock lock(mutex_);
  streams_[handle] = stream;
  return stream;
}

std::shared_ptr<Stream> Gpu::borrow_stream(StreamHandle handle) {
  driver_->check_usable();
  const std::scoped_lock lock(mutex_);
  std::weak_ptr<Stream>& known = streams_[handle];
  std::shared_ptr<Stream> stream = known.lock();
  if (!stream) known = stream = std::make_shared<Stream>(shared_from_this(), handle, false);
  return stream;
}

void Gpu::forget_stream(StreamHandle handle) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = streams_.find(handle); known != streams_.end() && known->second.expired()) {
    streams_.erase(known);
  }
}

}  // namespace ndops::detail
