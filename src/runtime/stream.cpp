#include "src/runtime/stream.hpp"

#include <algorithm>

#include "shape/fail.hpp"
#include "src/runtime/fork.hpp"

namespace ndops::detail {
namespace {

// A wait may include this much later work: about 0.2 ms of an H100's memory traffic, or 128 small ops.
constexpr std::size_t kMaxUnmarkedBytes = 512 << 20, kBytesPerLaunch = kMaxUnmarkedBytes / 128;
constexpr std::size_t kMaxUnreported = 64;

std::atomic<std::uint64_t> streams_made = 0;

/// CUDA's default stream is 0 or 1, and cannot be destroyed.
bool is_permanent(StreamHandle handle) { return reinterpret_cast<std::uintptr_t>(handle) <= 1; }

}  // namespace

Stream::Stream(std::shared_ptr<Gpu> gpu, StreamHandle handle, bool owned)
    : gpu_(std::move(gpu)), id_(++streams_made), handle_(handle), owned_(owned), usable_(handle) {}

Stream::~Stream() {
  ignoring_errors([&] {
    const DeviceScope scope(driver(), gpu_->index());
    gpu_->forget_stream(handle_);
    if (!watched_.empty()) {
      FaultChecks checks;
      for (Watched& watched : watched_) checks.push_back(std::move(watched.check));
      if (const Marker last = marker_for(watched_.back().tick); last.event) gpu_->checker().adopt(last.event, checks);
    }
    if (proxy_) driver().release_stream(*proxy_, true);
  });
}

std::shared_ptr<void> Stream::lease() {
  const DeviceScope scope(driver(), gpu_->index());
  while (!begin_lease()) wait(marked_);
  return {this, [self = shared_from_this()](void*) { ignoring_errors([&] { self->end_lease(); }); }};
}

// A handle that is leased again may now name another stream, which must follow the old one's work for the ticks to
// hold. A stream that is being captured cannot, so then this returns false, for the host to wait first.
bool Stream::begin_lease() {
  const std::unique_lock changing(handle_mutex_);
  const std::scoped_lock lock(mutex_);
  if (usable_ != handle_ && !markers_.empty()) {
    if (driver().is_capturing(handle_)) return false;
    markers_.back().event->hold_up(handle_);
  }
  usable_ = handle_;
  ++leases_;
  return true;
}

void Stream::end_lease() {
  const DeviceScope scope(driver(), gpu_->index());
  const std::unique_lock changing(handle_mutex_);
  const std::scoped_lock lock(mutex_);
  if (--leases_ > 0 || is_permanent(handle_)) return;
  usable_.reset();
  if (driver().is_capturing(handle_)) {
    if (!proxy_) proxy_ = driver().create_stream(StreamKind::non_blocking);
    driver().record_event(handle_)->hold_up(*proxy_);
    usable_ = proxy_;
  } else {
    add_marker(handle_);
  }
  driver().release_stream(handle_, owned_.exchange(false));
}

bool Stream::keep(void* block, std::size_t bytes) {
  refuse_forked_child();
  const std::scoped_lock lock(mutex_);
  return usable_ && gpu_->default_memory()->keep(block, bytes, *usable_);
}

bool Stream::is_capturing() {
  bool capturing = false;
  with_handle([&](StreamHandle handle) { capturing = driver().is_capturing(handle); });
  return capturing;
}

// Threads race on the sum, which only moves an event by a launch or two.
void Stream::before_launch(std::size_t bytes) {
  bytes += kBytesPerLaunch;
  const std::size_t unmarked = unmarked_bytes_.load(std::memory_order_relaxed) + bytes;
  if (unmarked > kMaxUnmarkedBytes) mark_unmarked_work();
  unmarked_bytes_.store(unmarked > kMaxUnmarkedBytes ? bytes : unmarked, std::memory_order_relaxed);
}

void Stream::before_foreign_work() {
  if (guard_tick_ != ticks_) ignoring_errors([&] { mark_unmarked_work(); });
}

void Stream::mark_unmarked_work() {
  if (marked_ == ticks_) return;
  with_handle([&](StreamHandle handle) {
    const std::scoped_lock lock(mutex_);
    if (!driver().is_capturing(handle)) add_marker(handle);
  });
}

void Stream::watch(std::shared_ptr<FaultCheck> check) {
  const std::scoped_lock lock(mutex_);
  if (check->is_captured()) captured_checks_.push_back(check);
  else watched_.push_back({advance(), std::move(check)});
}

Stream::Marker Stream::add_marker(StreamHandle handle) {
  while (!markers_.empty() && markers_.front().event->is_done()) note_finished(markers_.front().tick);
  const Tick tick = advance();  // first, so that the event follows every launch with a lower tick
  markers_.push_back({tick, driver().record_event(handle)});
  marked_ = tick;
  return markers_.back();
}

Stream::Marker Stream::find_marker(Tick tick) const {
  const auto found = std::ranges::lower_bound(markers_, tick, {}, &Marker::tick);
  if (found != markers_.end()) return *found;
  return usable_ || markers_.empty() ? Marker{} : markers_.back();
}

Stream::Marker Stream::marker_for(Tick tick) {
  const std::scoped_lock lock(mutex_);
  if (has_finished(tick)) return {};
  if (Marker found = find_marker(tick); found.event || !usable_) return found;
  if (driver().is_capturing(*usable_)) {
    fail<CaptureError>(
        "a stream cannot be waited for while it is being captured, so the arrays that it uses cannot be used on "
        "another stream, or move between host and GPU");
  }
  return add_marker(*usable_);
}

void Stream::note_finished(Tick tick) {
  while (!markers_.empty() && markers_.front().tick <= tick) markers_.pop_front();
  for (; !watched_.empty() && watched_.front().tick <= tick; watched_.pop_front()) {
    std::shared_ptr<Failure> failure = gpu_->checker().settle(*watched_.front().check);
    if (!failure || std::ranges::count(unreported_, failure) != 0) continue;
    std::erase_if(unreported_, [](const auto& earlier) { return earlier->thrown.load(); });
    if (unreported_.size() < kMaxUnreported) unreported_.push_back(std::move(failure));
  }
  if (!has_finished(tick)) finished_.store(tick, std::memory_order_release);
}

bool Stream::poll(Tick tick) {
  if (has_finished(tick)) return true;
  const DeviceScope scope(driver(), gpu_->index());
  const std::scoped_lock lock(mutex_);
  if (const Marker marker = find_marker(tick); marker.event) {
    if (!marker.event->is_done()) return false;
    note_finished(marker.tick);
    return true;
  }
  if (!usable_ || has_finished(tick)) return true;
  if (tick == kLatest || driver().is_capturing(*usable_)) return false;
  const Tick queued = ticks_;
  if (driver().is_idle(*usable_)) note_finished(queued);
  else add_marker(*usable_);
  return has_finished(tick);
}

void Stream::wait(Tick tick) {
  if (has_finished(tick)) return;
  const DeviceScope scope(driver(), gpu_->index());
  const Marker marker = marker_for(tick);
  if (!marker.event) return;
  marker.event->wait();
  const std::scoped_lock lock(mutex_);
  note_finished(marker.tick);
}

void Stream::hold_up(StreamHandle waiter, Tick tick) {
  if (has_finished(tick)) return;
  if (!driver().is_capturing(waiter)) {
    const Marker marker = marker_for(tick);
    if (!marker.event) return;
    if (!marker.event->is_done()) return marker.event->hold_up(waiter);
    const std::scoped_lock lock(mutex_);
    return note_finished(marker.tick);
  }
  // Streams in one capture can wait for each other. A graph cannot wait for work outside it, so the host does.
  bool joined = false;
  with_handle([&](StreamHandle handle) {
    const std::scoped_lock lock(mutex_);
    joined = !find_marker(tick).event && driver().is_capturing(handle);
    if (joined) driver().record_event(handle)->hold_up(waiter);
  });
  if (!joined) wait(tick);
}

bool Stream::follow(Stream& leader, Tick tick) {
  const DeviceScope scope(driver(), gpu_->index());
  const Marker marker = leader.marker_for(tick);
  const std::scoped_lock lock(mutex_);
  if (usable_ != handle_) return false;
  if (marker.event && !driver().is_capturing(handle_)) marker.event->hold_up(handle_);
  return true;
}

void Stream::throw_unreported_fault() {
  const std::scoped_lock lock(mutex_);
  for (const auto& failure : unreported_) {
    if (failure->awaits_this_thread()) failure->raise();
  }
  std::erase_if(captured_checks_, [](const auto& check) { return check.expired(); });
  for (const auto& captured : captured_checks_) {
    const auto check = captured.lock();
    const auto failure = check ? gpu_->checker().settle(*check) : nullptr;
    if (failure && failure->awaits_this_thread()) failure->raise();
  }
}

}  // namespace ndops::detail
