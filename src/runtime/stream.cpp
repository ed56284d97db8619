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
  if (!owners_.empty()) ignoring_errors([&] { drain(); });
  ignoring_errors([&] { with_handle([&](StreamHandle handle) { driver_.release_stream(handle, owned_); }); });
}

void Stream::wait_for(Stream& leader) {
  if (&leader == this) return;
  const DeviceScope scope(driver_, device_);
  const std::scoped_lock lock(mutex_, leader.mutex_);
  if (handle_ == leader.handle_) return;
  const bool captured = driver_.is_capturing(handle_), leader_captured = driver_.is_capturing(leader.handle_);
  if (leader_captured && !captured) {
    fail<CaptureError>("an array cannot be used on another stream while one that used it is being captured");
  }
  // A graph cannot wait for work outside it, so the host does.
  if (captured && !leader_captured) driver_.mark(leader.handle_)->wait();
  else driver_.order_after(handle_, leader.handle_);
}

void Stream::drain() {
  std::vector<std::shared_ptr<void>> released;
  // The wait itself is outside the lock, so that it does not hold up other threads that use the stream.
  with_handle([&](StreamHandle handle) {
    if (driver_.is_capturing(handle)) fail<CaptureError>("a stream cannot be waited for while it is being captured");
    released.swap(owners_);
    return driver_.mark(handle);
  })->wait();
}

void Stream::release_when_idle(std::shared_ptr<void> owner) {
  with_handle([&](StreamHandle) { owners_.push_back(std::move(owner)); });
  if (!is_capturing()) drain();
}

bool Stream::is_capturing() {
  return with_handle([&](StreamHandle handle) { return driver_.is_capturing(handle); });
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
      driver_.order_after(handle_, borrowed);
      driver_.release_stream(borrowed, false);
    });
  });
}

bool Stream::is_finished() {
  return with_handle([&](StreamHandle handle) { return retired_ && driver_.is_idle(handle); });
}

}  // namespace ndops::detail
