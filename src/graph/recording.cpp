#include "src/graph/recording.hpp"

#include <algorithm>

#include "shape/fail.hpp"

namespace ndops::detail {

std::unique_ptr<Executable> Recording::record(const std::function<void()>& work) {
  if (current_recording != nullptr) fail<CaptureError>("a Graph cannot be recorded inside another");
  const WorkOn on_target(target_);
  Driver& driver = target_.state().stream->driver();
  const Context captured = target_.with_new_stream();
  auto state = std::make_shared<ContextState>(target_.state());
  state->handle = captured.stream();
  state->recording = shared_from_this();
  const ContextScope scope{Context(std::move(state))};

  const auto finish = [&] {
    current_recording = nullptr;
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
  // The op may yet fail, and then a replay must not lose what the buffer holds.
  if (access == Access::overwrite && !buffer->is_blank()) access = Access::write;
  if (access == Access::overwrite) reuse_a_dropped_block(*buffer);
  std::byte* data = buffer->place_on_device(target_.state(), access);
  const auto known = std::ranges::find(uses_.rbegin(), uses_.rend(), buffer, &Use::buffer);
  if (known == uses_.rend()) uses_.push_back({buffer, access});
  else if (known->access == Access::read && access != Access::read) known->access = Access::write;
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
