#include "src/runtime/stream.hpp"

#include "shape/fail.hpp"
#include "src/runtime/index_fault.hpp"

namespace ndops::detail {

Stream::Stream(Driver& driver, int device) : driver_(driver), device_(device), handle_(nullptr), owned_(true) {
  with_handle([&](StreamHandle) { handle_ = driver_.create_stream(); });
}

Stream::Stream(Driver& driver, int device, StreamHandle borrowed)
    : driver_(driver), device_(device), handle_(borrowed), owned_(false) {}

Stream::~Stream() {
  ignoring_errors([&] { with_handle([&](StreamHandle handle) { driver_.release_stream(handle, owned_); }); });
}

void Stream::wait_for(Stream& leader) {
  if (&leader == this) return;
  const DeviceScope scope(driver_, device_);
  const std::scoped_lock lock(mutex_, leader.mutex_);
  if (handle_ == leader.handle_) return;
  // A graph cannot wait for work outside it, so the host does.
  if (driver_.is_capturing(handle_) && !driver_.is_capturing(leader.handle_)) driver_.mark(leader.handle_)->wait();
  else driver_.order_after(handle_, leader.handle_);
}

void Stream::drain() {
  // The wait itself is outside the lock, so that it does not hold up other threads that use the stream.
  with_handle([&](StreamHandle handle) {
    if (driver_.is_capturing(handle)) fail<CaptureError>("a stream cannot be waited for while it is being captured");
    return driver_.mark(handle);
  })->wait();
}

void Stream::synchronize() {
  drain();
  const std::scoped_lock lock(mutex_);
  if (fault_ != nullptr && fault_->op != nullptr) throw_index_error(std::exchange(*fault_, {}));
}

IndexFault* Stream::index_fault() {
  const std::scoped_lock lock(mutex_);
  if (fault_ == nullptr) fault_ = new (driver_.allocate_mapped(sizeof(IndexFault))) IndexFault{};
  return fault_;
}

void Stream::retire() noexcept {
  ignoring_errors([&] {
    with_handle([&](StreamHandle borrowed) {
      retired_ = true;
      if (owned_) return;
      handle_ = driver_.create_stream();
      owned_ = true;
      if (!driver_.is_capturing(borrowed)) driver_.order_after(handle_, borrowed);  // or it would join the capture
      driver_.release_stream(borrowed, false);
    });
  });
}

bool Stream::is_finished() {
  return with_handle([&](StreamHandle handle) { return retired_ && driver_.is_idle(handle); });
}

}  // namespace ndops::detail
