#include "src/memory/buffer.hpp"

#include <algorithm>

#include "shape/fail.hpp"

namespace ndops::detail {
namespace {

void refuse_transfer_if(bool capturing) {
  if (capturing) {
    fail<CaptureError>(
        "an array cannot move between host and GPU during a capture; upload it first with read<T>(context), or use a "
        "Graph");
  }
}

}  // namespace

Buffer::Buffer(void* data, std::size_t bytes, const Context& context, std::shared_ptr<void> owner)
    : bytes_(bytes),
      wrapped_(true),
      owner_(std::move(owner)),
      shared_(static_cast<std::byte*>(data)),
      shared_on_device_(context.device().is_cuda()),
      writer_(context.state().stream) {
  (shared_on_device_ ? device_ : host_) = {static_cast<std::byte*>(data), context.memory(), true};
}

Buffer::~Buffer() {
  ignoring_errors([&] { finish_upload(); });
  if (host_.memory && !wrapped_) host_.memory->deallocate(host_.data, bytes_, nullptr);
  if (device_.data == nullptr) return;
  ignoring_errors([&] {
    record_write(stream_to_free_on());
    if (!wrapped_) {
      writer_->with_handle([&](StreamHandle stream) { device_.memory->deallocate(device_.data, bytes_, stream); });
    } else if (owner_) {
      writer_->release_when_idle(std::move(owner_));  // the owner knows nothing of streams
    }
  });
}

// One that is being captured, since no other can wait for it. Else the last to use the buffer, which holds up no other.
std::shared_ptr<Stream> Buffer::stream_to_free_on() const {
  if (readers_.empty() || writer_->is_capturing()) return writer_;
  const auto capturing = std::ranges::find_if(readers_, &Stream::is_capturing);
  return capturing != readers_.end() ? *capturing : readers_.back();
}

std::byte* Buffer::acquire(const Context& context, Access access) {
  const std::scoped_lock lock(mutex_);
  refuse_conflicts(access);
  return acquire_locked(context, access);
}

std::byte* Buffer::acquire_locked(const Context& context, Access access) {
  if (bytes_ == 0) return nullptr;
  const ContextState& state = context.state();
  return state.device.is_cuda() ? acquire_on_device(state, access) : acquire_on_host(state.memory, access);
}

std::byte* Buffer::acquire_on_host(const std::shared_ptr<MemoryResource>& memory, Access access) {
  if (host_.data == nullptr) allocate_on_host(memory);
  if (access != Access::read) finish_upload();
  if (access != Access::overwrite && !host_.current && device_.current) {
    writer_->with_handle([&](StreamHandle stream) {
      refuse_transfer_if(writer_->driver().is_capturing(stream));
      writer_->driver().copy(host_.data, device_.data, bytes_, stream);
    });
    writer_->synchronize();
    host_.current = true;
  }
  return host_.data;
}

std::byte* Buffer::acquire_on_device(const ContextState& context, Access access) {
  const std::shared_ptr<Stream>& stream = context.stream;
  const bool uploads = access != Access::overwrite && !device_.current && host_.current;
  refuse_transfer_if(uploads && is_capturing(context));
  allocate_on_device(context);
  if (uploads) {
    record_write(stream);
    stream->driver().copy(device_.data, host_.data, bytes_, context.handle);
    upload_ = stream->driver().mark(context.handle);
    device_.current = true;
  }
  if (access == Access::read) record_read(stream);
  else record_write(stream);
  return device_.data;
}

void Buffer::allocate_on_host(const std::shared_ptr<MemoryResource>& memory) {
  if (SmallBlock::serves(bytes_, memory)) host_.data = small_.last(bytes_);
  else host_ = {static_cast<std::byte*>(memory->allocate(bytes_, nullptr)), memory};
}

void Buffer::allocate_on_device(const ContextState& context) {
  if (device_.data == nullptr) {
    device_ = {static_cast<std::byte*>(context.memory->allocate(bytes_, context.handle)), context.memory};
    writer_ = context.stream;
  } else if (writer_->device() != context.stream->device()) {
    fail<DeviceError>("an array on cuda:{} cannot be used on cuda:{}; copy it there with NDArray::to",
                      writer_->device(), context.stream->device());
  }
}

void Buffer::record_read(const std::shared_ptr<Stream>& stream) {
  if (stream == writer_ || std::ranges::count(readers_, stream) != 0) return;
  stream->wait_for(*writer_);
  std::erase_if(readers_, [](const auto& reader) { return reader->is_finished(); });
  readers_.push_back(stream);
}

void Buffer::record_write(const std::shared_ptr<Stream>& stream) {
  if (stream == writer_ && readers_.empty()) return;
  stream->wait_for(*writer_);
  for (const auto& reader : readers_) stream->wait_for(*reader);
  readers_.clear();
  writer_ = stream;
}

void Buffer::finish_upload() {
  if (upload_) std::exchange(upload_, nullptr)->wait();
}

void Buffer::finish_write(const Context& context) {
  const std::scoped_lock lock(mutex_);
  finish_write_locked(context);
}

void Buffer::finish_write_locked(const Context& context) {
  device_.current = context.state().device.is_cuda();
  host_.current = !device_.current;
}

std::byte* Buffer::allocate_unshared(const Context& context) {
  if (bytes_ == 0) return nullptr;
  const ContextState& state = context.state();
  if (state.device.is_cuda()) allocate_on_device(state);
  else allocate_on_host(state.memory);
  finish_write_locked(context);
  return device_.current ? device_.data : host_.data;
}

std::byte* Buffer::place_on_device(const ContextState& context, Access access) {
  const std::scoped_lock lock(mutex_);
  refuse_conflicts(access);
  if (bytes_ > 0) allocate_on_device(context);
  return device_.data;
}

bool Buffer::take_device_block(Buffer& dropped) {
  const std::scoped_lock lock(mutex_);
  if (device_.data != nullptr || dropped.device_.data == nullptr || dropped.wrapped_) return false;
  dropped.finish_upload();
  device_ = {std::exchange(dropped.device_.data, nullptr), dropped.device_.memory};
  writer_ = dropped.writer_;
  readers_ = std::move(dropped.readers_);
  return true;
}

std::byte* Buffer::acquire_guard(const Context& context, Access access) {
  const std::scoped_lock lock(mutex_);
  // Host guards can share a buffer freely, since they all see one copy. A guard on the GPU is as strict as an op.
  const bool on_device = context.device().is_cuda();
  if (on_device || device_guards_ > 0 || read_only_) refuse_conflicts(access);
  std::byte* data = acquire_locked(context, access);
  if (access != Access::read) finish_write_locked(context);
  ++(access == Access::read ? read_guards_ : write_guards_);
  device_guards_ += on_device ? 1 : 0;
  return data;
}

void Buffer::release_guard(Device device, Access access) {
  const std::scoped_lock lock(mutex_);
  --(access == Access::read ? read_guards_ : write_guards_);
  device_guards_ -= device.is_cuda() ? 1 : 0;
}

void Buffer::check_guards(Access access) {
  const std::scoped_lock lock(mutex_);
  refuse_conflicts(access);
}

void Buffer::refuse_conflicts(Access access) const {
  if (read_only_ && access != Access::read) fail<AccessError>("a read-only array cannot be written");
  if (write_guards_ > 0) fail<AccessError>("an array cannot be used while a write guard on it is alive");
  if (read_guards_ > 0 && access != Access::read) {
    fail<AccessError>("an array cannot be written while a read guard on it is alive");
  }
}

bool Buffer::is_current_on_host() {
  const std::scoped_lock lock(mutex_);
  return host_.current;
}

bool Buffer::is_blank() {
  const std::scoped_lock lock(mutex_);
  return !host_.current && !device_.current;
}

bool Buffer::can_be_on(Device gpu) {
  const std::scoped_lock lock(mutex_);
  return !writer_ || writer_->device() == gpu.index;
}

std::byte* Buffer::begin_export(const Context& context, Access access) {
  const std::scoped_lock lock(mutex_);
  if (needs_staging(context)) {
    fail<AccessError>(
        "an array that is wrapped or exported on the other side cannot be exported on {}; copy it with "
        "NDArray::to",
        to_string(context.device()));
  }
  refuse_conflicts(access);
  std::byte* data = acquire_locked(context, access);
  finish_write_locked(context);
  ++exports_;
  shared_on_device_ = context.device().is_cuda();
  shared_ = data;
  return data;
}

void Buffer::end_export() {
  const std::scoped_lock lock(mutex_);
  if (--exports_ == 0 && !wrapped_) shared_ = nullptr;
}

Context Buffer::home() {
  const std::scoped_lock lock(mutex_);
  if (!shared_on_device_) return Context::cpu();
  return make_device_context(writer_->driver(), writer_->device()).with_memory(device_.memory);
}

}  // namespace ndops::detail
