// A buffer's life, and the claims on it. buffer_transfers.cpp moves its bytes.
#include "src/memory/buffer.hpp"

#include "shape/fail.hpp"
#include "src/memory/submission.hpp"
#include "src/runtime/fork.hpp"
#include "src/runtime/owners.hpp"

namespace ndops::detail {
namespace {

/// Buffers share a fixed number of mutexes, so that a fork can wait for them all.
class StripedMutex {
 public:
  std::mutex& stripe(const void* address) { return stripes_[reinterpret_cast<std::uintptr_t>(address) % kCount].mutex; }
  void lock() {
    for (Stripe& each : stripes_) each.mutex.lock();
  }
  void unlock() {
    for (Stripe& each : stripes_) each.mutex.unlock();
  }

 private:
  // A prime, and fewer than the 64 that ThreadSanitizer lets one thread hold.
  static constexpr std::size_t kCount = 53, kCacheLine = 64;
  struct alignas(kCacheLine) Stripe {
    std::mutex mutex;
  };

  std::array<Stripe, kCount> stripes_;
};

}  // namespace

std::mutex& Buffer::mutex() const { return fork_safe_mutex<Buffer, StripedMutex>().stripe(this); }

Buffer::Side Buffer::side_of(const Claim& claim) { return side_of(claim.submission->context()); }

Buffer::Buffer(void* data, std::size_t bytes, const Context& context, std::shared_ptr<void> owner)
    : bytes_(bytes),
      wrapped_(true),
      shared_side_(side_of(context.state())),
      shared_(static_cast<std::byte*>(data)),
      owner_(std::move(owner)),
      stream_(context.state().stream) {
  copies_[shared_side_].data = static_cast<std::byte*>(data);
  update_unclaimed();
  // The user may destroy a borrowed stream once its contexts have gone, so only one of ours can be kept.
  if (stream_) sharers_.push_back({stream_, stream_->is_owned() ? context.state().lease : nullptr});
}

Buffer::~Buffer() {
  if (traffic_) {
    for (const Upload& upload : traffic_->uploads) ignoring_errors([&] { upload.finished->wait(); });
  }
  if (copies_[host].memory) copies_[host].memory->deallocate(copies_[host].data, bytes_, nullptr);
  if (copies_[device].memory) ignoring_errors([&] { free_device_copy(); });
  if (!owner_ || !stream_) return;
  ignoring_errors([&] {
    std::vector<StreamPoint> work(uses_.all().begin(), uses_.all().end());
    for (const Sharer& sharer : sharers_) work.push_back({sharer.stream, sharer.stream->advance()});
    // The caller's graph runs at times that ndops cannot know, so this waits only for its capture to end.
    for (StreamPoint& point : work) point.tick = point.tick == kLatest ? point.stream->advance() : point.tick;
    release_after(std::move(work), std::move(owner_));
  });
}

// The block goes back on the stream that used it last, if that need not wait for another. No op's stream is held up.
void Buffer::free_device_copy() {
  const Copy& copy = copies_[device];
  const auto is_plain = [&](const Use& use) { return use.stream == stream_ && use.tick != kLatest; };
  if (copy.memory == stream_->gpu().default_memory() && std::ranges::all_of(uses_.all(), is_plain) &&
      stream_->keep(copy.data, bytes_)) {
    return;
  }

  const auto deallocate = [&](StreamHandle handle) { copy.memory->deallocate(copy.data, bytes_, handle); };
  std::vector<Use> others;
  uses_.conflicts(whole(), true, stream_.get(), others);
  std::erase_if(others, [](const Use& use) { return use.stream->poll(use.tick); });
  if (others.empty() && stream_->with_handle(deallocate)) return;

  const DeviceScope scope(stream_->driver(), stream_->gpu().index());
  const auto& uses = uses_.all();
  // No other stream can wait for one that is being captured, so then the host waits for the others.
  if (const auto captured = std::ranges::find_if(uses, &Stream::is_capturing, &Use::stream); captured != uses.end()) {
    for (const Use& use : uses) {
      if (!use.stream->is_capturing()) use.stream->wait(use.tick);
    }
    if (captured->stream->with_handle(deallocate)) return;
  }
  for (const Use& use : uses) use.stream->hold_up(stream_->gpu().free_stream(), use.tick);
  deallocate(stream_->gpu().free_stream());
}

bool Buffer::reserve(Claim& claim) {
  const Side side = side_of(claim);
  const std::scoped_lock lock(mutex());
  refuse_conflicts(claim.region, claim.access, claim.submission->holder() == Holder::guard && side == host);
  // A write makes the other copy stale over its whole range, gaps included, so the two sides take turns there.
  for (const Claim* held = claim.writes() ? claims_ : nullptr; held != nullptr; held = held->next_in_buffer) {
    if (!held->writes() || side_of(*held) == side || !held->region.range().intersects(claim.region.range())) continue;
    if (held->submission->holder() == Holder::guard) {
      fail<AccessError>("an array cannot be written while a write guard on the other side lies among its elements");
    }
    refuse_forked_child();  // in which that op would never end
    return false;
  }
  claim.next_in_buffer = std::exchange(claims_, &claim);
  claim.is_reserved = true;
  update_unclaimed();
  return true;
}

void Buffer::acquire(Claim& claim) {
  const ContextState& context = claim.submission->context();
  const Side side = side_of(context);
  const ByteRange range = claim.region.range();
  const bool needs_old_bytes = claim.access != Access::overwrite || !claim.region.is_dense();
  if (is_shared_elsewhere(context)) {
    fail<AccessError>("an array that is wrapped or exported on the other side cannot be used in place on {}",
                      to_string(context.device));
  }
  if (side == host && has_suspects() && claim.access != Access::overwrite &&
      claim.submission->holder() != Holder::exporter) {
    throw_if_faulty(claim.region);
  }

  std::unique_lock lock(mutex());
  const auto unlocked = [&](const auto& work) {
    lock.unlock();
    work();
    lock.lock();
  };
  if (!claim.is_reserved) refuse_conflicts(claim.region, claim.access, false);
  if (side == host && copies_[host].data == nullptr) unlocked([&] { place_on_host(context.memory); });
  if (side == device && (!stream_ || &stream_->gpu() != &context.stream->gpu())) {
    unlocked([&] { place_on_device(context, context.memory); });
  }
  if (traffic_) {
    if (needs_old_bytes ? is_missing(side, range) : traffic_->arriving[side].intersects(range)) {
      unlocked([&] { bring(claim); });
    }
    if (side == host && claim.writes() && !traffic_->uploads.empty()) unlocked([&] { wait_for_uploads(range); });
    if (claim.writes() && needs_old_bytes) mark_written(side, range);
  }
  std::byte* data = copies_[side].data;
  if (side == device) find_conflicts(range, claim.writes(), context.stream.get(), claim.awaited);
  lock.unlock();

  for (const Use& use : claim.awaited) use.stream->hold_up(context.handle, use.tick);
  claim.data = data;
}

void Buffer::release(Claim& claim, Tick tick, bool succeeded) {
  const ContextState& context = claim.submission->context();
  const Side side = side_of(context);
  std::vector<Sharer> sharers;
  std::vector<Use> to_poll;
  {
    const std::scoped_lock lock(mutex());
    if (std::exchange(claim.is_reserved, false)) {
      Claim** link = &claims_;
      while (*link != &claim) link = &(*link)->next_in_buffer;
      *link = claim.next_in_buffer;
      update_unclaimed();
    }
    if (claim.data == nullptr) return;
    if (claim.writes() && succeeded && traffic_) mark_written(side, claim.region.range());
    if (side == host) return;
    if (stream_ != context.stream) stream_ = context.stream;
    uses_.mark_awaited(claim.awaited, *stream_);
    uses_.add(stream_, tick, claim.region.range(), claim.writes());
    for (const Sharer& sharer : sharers_) {
      if (sharer.stream != stream_ && tick != kLatest) sharers.push_back(sharer);
    }
    if (uses_.is_crowded()) uses_.conflicts(whole(), true, stream_.get(), to_poll);
  }
  // Nothing else asks after a stream that has gone, so its uses would pile up.
  for (const Use& use : to_poll) use.stream->poll(use.tick);
  for (const Sharer& sharer : sharers) {
    // A stream that can no longer be told to wait must still see the write, so the host waits for it.
    if (!sharer.stream->follow(*context.stream, tick) && claim.writes()) context.stream->wait(tick);
  }
}

void Buffer::find_conflicts(ByteRange range, bool writes, const Stream* waiter, std::vector<Use>& found) const {
  uses_.conflicts(range, writes, waiter, found);
  for (const Sharer& sharer : sharers_) {
    if (sharer.stream.get() != waiter) found.push_back({{sharer.stream, kLatest}, whole(), true});
  }
}

void Buffer::check_guards(const Region& region, Access access) {
  const std::scoped_lock lock(mutex());
  refuse_conflicts(region, access, false);
}

void Buffer::refuse_conflicts(const Region& region, Access access, bool host_guard) const {
  if (read_only_ && access != Access::read) fail<AccessError>("a read-only array cannot be written");
  if (is_pending()) {
    fail<AccessError>(
        "an array cannot be used, because the fused function that computes it has failed, or is still running");
  }
  for (const Claim* held = claims_; held != nullptr; held = held->next_in_buffer) {
    if (held->submission->holder() == Holder::fusion && access != Access::read && held->region.overlaps(region)) {
      fail<AccessError>("an array cannot be written while a fused function that reads it is still running");
    }
    if (held->submission->holder() != Holder::guard || (access == Access::read && !held->writes())) continue;
    // Host guards can share elements freely, since they all see one copy. A guard on the GPU is as strict as an op.
    if ((host_guard && side_of(*held) == host) || !held->region.overlaps(region)) continue;
    if (held->writes()) fail<AccessError>("an array cannot be used while a write guard on it is alive");
    fail<AccessError>("an array cannot be written while a read guard on it is alive");
  }
}

void Buffer::collect_checks(const Region& region, FaultChecks& checks) {
  if (!has_suspects()) return;
  const std::scoped_lock lock(mutex());
  suspects_.collect(region, checks);
  has_suspects_.store(!suspects_.empty(), std::memory_order_release);
}

void Buffer::set_check(const Region& region, const std::shared_ptr<FaultCheck>& check) {
  if ((!check && !has_suspects()) || region.bytes() == 0) return;
  const std::scoped_lock lock(mutex());
  suspects_.overwrite(region, check);
  has_suspects_.store(!suspects_.empty(), std::memory_order_release);
}

void Buffer::throw_if_faulty(const Region& region) {
  FaultChecks checks;
  collect_checks(region, checks);
  if (checks.empty()) return;
  wait_for_writers(region.range());
  Gpu& gpu = this->gpu();
  const DeviceScope scope(gpu.driver(), gpu.index());
  for (const auto& check : checks) {
    if (const auto failure = gpu.checker().settle(*check)) failure->raise();
  }
}

Gpu& Buffer::gpu() {
  const std::scoped_lock lock(mutex());
  return stream_->gpu();
}

bool Buffer::is_blank() {
  const std::scoped_lock lock(mutex());
  return copies_[host].data == nullptr && copies_[device].data == nullptr;
}

bool Buffer::can_be_on(Device gpu) {
  const std::scoped_lock lock(mutex());
  return !stream_ || stream_->gpu().index() == gpu.index;
}

void Buffer::begin_export(const ContextState& context) {
  const Side side = side_of(context);
  const std::scoped_lock lock(mutex());
  if (traffic_) mark_written(side, whole());
  if (context.stream) sharers_.push_back({context.stream, nullptr});
  ++exports_;
  was_exported_ = true;
  shared_side_ = side;
  shared_ = copies_[side].data;
}

void Buffer::end_export(const ContextState& context, bool read_only) {
  const std::scoped_lock lock(mutex());
  if (context.stream) {
    // The last match, because a wrapper's own entry comes first.
    sharers_.erase(std::ranges::find(sharers_.rbegin(), sharers_.rend(), context.stream, &Sharer::stream).base() - 1);
    if (bytes_ > 0) uses_.add(context.stream, context.stream->advance(), whole(), !read_only);
  }
  if (--exports_ == 0 && !wrapped_) shared_ = nullptr;
}

}  // namespace ndops::detail
