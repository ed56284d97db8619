#include "src/graph/recording.hpp"

#include <algorithm>
#include <bit>

#include "shape/fail.hpp"

namespace ndops::detail {
namespace {

thread_local const Recording* current_recording = nullptr;

}  // namespace

const Recording* Recording::current() { return current_recording; }

std::unique_ptr<Executable> Recording::record(const std::function<void()>& work) {
  if (current_recording != nullptr) fail<CaptureError>("a Graph cannot be recorded inside another");
  const OnDevice on_device(target_);
  Driver& driver = target_.state().stream->driver();
  const Context captured = target_.with_new_stream();
  auto state = std::make_shared<ContextState>(target_.state());
  state->handle = captured.stream();
  state->recording = shared_from_this();
  const ContextScope scope{Context(std::move(state))};

  const auto finish = [&] {
    current_recording = nullptr;
    for (const auto& [buffer, access] : uses_) buffer->end_recorded_use(access);
    return driver.end_capture(captured.stream());
  };
  driver.begin_capture(captured.stream());
  current_recording = this;
  try {
    work();
  } catch (...) {
    ignoring_errors(finish);
    throw;
  }
  return finish();
}

std::byte* Recording::use(const std::shared_ptr<Buffer>& buffer, Access access) {
  const auto known = std::ranges::find(uses_.rbegin(), uses_.rend(), buffer, &Use::buffer);
  if (known == uses_.rend()) {
    if (access == Access::overwrite) reuse_a_dropped_block(*buffer);
    uses_.reserve(std::bit_ceil(uses_.size() + 1));
    std::byte* data = buffer->begin_recorded_use(target_.state(), access);
    uses_.push_back({buffer, access});
    return data;
  }
  const Access whole = known->access == Access::read && access != Access::read ? Access::write : known->access;
  std::byte* data = buffer->begin_recorded_use(target_.state(), whole);
  buffer->end_recorded_use(std::exchange(known->access, whole));
  return data;
}

// A temporary that only this list still holds is of no use to later ops, and needs nothing from earlier replays.
void Recording::reuse_a_dropped_block(Buffer& buffer) {
  const auto dropped = std::ranges::find_if(uses_, [&](const Use& use) {
    return use.access == Access::overwrite && use.buffer.use_count() == 1 && use.buffer->bytes() == buffer.bytes();
  });
  if (dropped != uses_.end() && buffer.take_device_block(*dropped->buffer)) uses_.erase(dropped);
}

}  // namespace ndops::detail
