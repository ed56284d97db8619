// A buffer's two copies: making them, moving ranges between them, and choosing when to stage a view instead.
//
// Fetching a part again and again costs more than fetching the whole once. This is the ski rental problem: each part
// is charged as rent, and the whole is fetched once the rent is twice its size.
#include <cstring>

#include "shape/fail.hpp"
#include "src/memory/submission.hpp"

namespace ndops::detail {
namespace {

/// The fixed cost of a transfer, as the bytes that would take as long.
constexpr std::size_t kMinRent = 64 << 10;
/// Staging a view costs a few microseconds more than using it in place, so it must save more than this.
constexpr std::size_t kMinSaving = 256 << 10;
/// A host array is moved to a GPU for its reuse alone only if it takes at most one part in this many of its memory.
constexpr std::size_t kPartsOfGpu = 8;

}  // namespace

Buffer::Traffic& Buffer::traffic() {
  if (!traffic_) traffic_ = std::make_unique<Traffic>();
  return *traffic_;
}

void Buffer::install(Side side, Copy copy) {
  if (copies_[other(side)].data != nullptr) traffic().stale[side].insert(whole());
  copies_[side] = std::move(copy);
  update_unclaimed();
}

std::byte* Buffer::allocate_unshared_on_device(const ContextState& context) {
  copies_[device] = {static_cast<std::byte*>(context.memory->allocate(bytes_, context.handle)), context.memory};
  stream_ = context.stream;
  return copies_[device].data;
}

// Threads that race here each allocate, and the losers give theirs back. A lock might be inherited by a forked child.
void Buffer::place_on_host(const std::shared_ptr<MemoryResource>& memory) {
  const Copy copy = allocate_on_host(memory);
  if (const std::scoped_lock lock(mutex()); copies_[host].data == nullptr) return install(host, copy);
  if (copy.memory) copy.memory->deallocate(copy.data, bytes_, nullptr);
}

std::byte* Buffer::place_on_device(const ContextState& context, const std::shared_ptr<MemoryResource>& memory) {
  if (bytes_ == 0) return nullptr;
  std::unique_lock lock(mutex());
  if (!stream_) {
    std::mutex& transferring = traffic().mutex;
    lock.unlock();
    const std::scoped_lock alone(transferring);
    if (copies_[device].data == nullptr) {
      const Copy copy{static_cast<std::byte*>(memory->allocate(bytes_, context.stream->handle())), memory};
      lock.lock();
      install(device, copy);
      stream_ = context.stream;
      uses_.add(stream_, stream_->advance(), whole(), true);  // the allocation is in stream order too
    }
    if (!lock) lock.lock();
  }
  if (&stream_->gpu() != &context.stream->gpu()) {
    fail<DeviceError>("an array on cuda:{} cannot be used on cuda:{}; copy it there with NDArray::to",
                      stream_->gpu().index(), context.device.index);
  }
  return copies_[device].data;
}

void Buffer::mark_written(Side side, ByteRange range) {
  traffic_->rent[other(side)] = 0;
  if (copies_[other(side)].data == nullptr) return;
  traffic_->stale[side].erase(range);
  traffic_->stale[other(side)].insert(range);
}

bool Buffer::is_missing(Side side, ByteRange range) const {
  return traffic_ && (traffic_->stale[side].intersects(range) || traffic_->arriving[side].intersects(range));
}

bool Buffer::is_current_on_host(const Region& region) {
  const std::scoped_lock lock(mutex());
  return copies_[host].data != nullptr && !is_missing(host, region.range());
}

bool Buffer::has_paid_for_whole(Side side) const { return traffic_ && traffic_->rent[side] > 2 * bytes_; }

void Buffer::charge_rent(Side side, const Region& region) {
  traffic().rent[side] += std::max(region.bytes(), kMinRent);
}

bool Buffer::has_write_guard(Side side, ByteRange range) const {
  for (const Claim* held = claims_; held != nullptr; held = held->next_in_buffer) {
    const bool is_write_guard = held->submission->holder() == Holder::guard && held->writes();
    if (is_write_guard && side_of(*held) == side && held->region.range().intersects(range)) return true;
  }
  return false;
}

bool Buffer::is_better_staged(const Region& region, const ContextState& context, Access access) {
  const Side side = side_of(context);
  const ByteRange range = region.range();
  const std::scoped_lock lock(mutex());
  if (has_write_guard(side, range)) return false;
  if (access != Access::read && has_write_guard(other(side), range)) return true;

  const bool has_copy = copies_[side].data != nullptr;
  if (copies_[other(side)].data == nullptr) return !has_copy && !fits(context);
  if (has_copy && (region.is_dense() || !is_missing(side, range))) return false;
  const std::size_t cost = has_copy ? traffic_->stale[side].bytes_within(range) : bytes_;
  if (cost <= region.bytes() + region.bytes() / 4 + kMinSaving && (has_copy || fits(context))) return false;
  // Staging would need the range to be current on the other side first.
  if (has_copy && cost <= traffic_->stale[other(side)].bytes_within(range)) return false;
  const bool has_room = has_copy || side == host || bytes_ <= context.stream->gpu().memory_bytes() / kPartsOfGpu;
  if (has_room && has_paid_for_whole(side)) return false;
  charge_rent(side, region);
  return true;
}

// A new stream, so that the copy waits for no unrelated work.
Context Buffer::other_side(const ContextState& context) {
  if (side_of(context) == device) return shared_cpu_context();
  return on_new_stream(gpu(), StreamKind::non_blocking);
}

void Buffer::wait_for_writers(ByteRange range) {
  std::vector<Use> writers;
  {
    const std::scoped_lock lock(mutex());
    find_conflicts(range, false, nullptr, writers);
  }
  for (const Use& writer : writers) writer.stream->wait(writer.tick);
}

void Buffer::wait_for_uploads(ByteRange range) {
  std::unique_lock lock(mutex());
  std::vector<Upload>& uploads = traffic_->uploads;
  const auto is_in_the_way = [&](const Upload& upload) { return upload.range.intersects(range); };
  for (auto next = uploads.end(); (next = std::ranges::find_if(uploads, is_in_the_way)) != uploads.end();) {
    const std::shared_ptr<Event> finished = next->finished;
    lock.unlock();
    finished->wait();
    lock.lock();
    std::erase_if(uploads, [&](const Upload& upload) { return upload.finished == finished; });
  }
}

void Buffer::bring(const Claim& claim) {
  const Side side = side_of(claim);
  if (claim.submission->is_captured()) {
    fail<CaptureError>(
        "an array cannot move between host and GPU during a capture; upload it first with read<T>(context), or use a "
        "Graph");
  }
  Gpu& gpu = this->gpu();
  const DeviceScope scope(gpu.driver(), gpu.index());
  ByteRange range = claim.region.range();
  if (const std::scoped_lock lock(mutex()); has_paid_for_whole(side)) {
    std::vector<Use> writers;
    uses_.conflicts(whole(), false, claim.submission->context().stream.get(), writers);
    if (writers.empty()) range = whole();  // the rest is not worth waiting for
  }
  if (side == host) wait_for_writers(range);  // first, so that other threads' transfers go on meanwhile

  const std::scoped_lock alone(traffic_->mutex);
  const std::vector<ByteRange> parts = begin_transfer(claim, range);
  try {
    if (!parts.empty() && side == host) download(parts);
    if (!parts.empty() && side == device) upload(parts, claim.submission->context());
  } catch (...) {
    end_transfer(side, parts, false);
    throw;
  }
  end_transfer(side, parts, true);
}

// The parts stop being stale now, so that a write on the other side during the transfer makes them stale again.
std::vector<ByteRange> Buffer::begin_transfer(const Claim& claim, ByteRange range) {
  const Side side = side_of(claim);
  const std::scoped_lock lock(mutex());
  RangeSet wanted;
  for (const ByteRange part : traffic_->stale[side].within(range)) wanted.insert(part);
  // The range may span elements that others are writing. A late transfer would undo that.
  for (const Claim* held = claims_; held != nullptr; held = held->next_in_buffer) {
    const bool is_others = held->submission != claim.submission && !held->region.overlaps(claim.region);
    if (is_others && held->writes() && held->region.is_dense()) wanted.erase(held->region.range());
  }
  std::vector<ByteRange> parts = wanted.within(range);
  for (const ByteRange part : parts) traffic_->stale[side].erase(part);
  if (!parts.empty()) traffic_->arriving[side] = parts.front().hull(parts.back());
  charge_rent(side, claim.region);
  return parts;
}

void Buffer::end_transfer(Side side, const std::vector<ByteRange>& parts, bool succeeded) {
  const std::scoped_lock lock(mutex());
  traffic_->arriving[side] = {};
  for (const ByteRange part : parts) {
    if (!succeeded) traffic_->stale[side].insert(part);
    // The caller's graph may write its results again at any time, so the host's copy of them never counts as current.
    for (const Use& use : uses_.all()) {
      if (!succeeded || use.tick != kLatest || !use.writes || !use.range.intersects(part)) continue;
      traffic_->stale[host].insert({std::max(part.begin, use.range.begin), std::min(part.end, use.range.end)});
    }
  }
}

void Buffer::download(const std::vector<ByteRange>& parts) {
  wait_for_writers(parts.front().hull(parts.back()));
  for (const ByteRange part : parts) {
    gpu().driver().download(copies_[host].data + part.begin, copies_[device].data + part.begin, part.size(), {});
  }
}

void Buffer::upload(const std::vector<ByteRange>& parts, const ContextState& context) {
  const ByteRange range = parts.front().hull(parts.back());
  Driver& driver = context.stream->driver();
  std::vector<Use> earlier;
  {
    const std::scoped_lock lock(mutex());
    uses_.conflicts(range, true, context.stream.get(), earlier);
  }
  for (const Use& use : earlier) use.stream->hold_up(context.handle, use.tick);
  bool reads_later = false;
  for (const ByteRange part : parts) {
    reads_later |= driver.upload(copies_[device].data + part.begin, copies_[host].data + part.begin, part.size(),
                                 context.handle, SourceUse::in_stream_order) == SourceUse::in_stream_order;
  }
  const std::shared_ptr<Event> finished = reads_later ? driver.record_event(context.handle) : nullptr;
  const std::scoped_lock lock(mutex());
  uses_.add(context.stream, context.stream->advance(), range, true);
  if (finished) traffic_->uploads.push_back({finished, range});
}

void Buffer::prepare_to_copy(const Region& region) {
  check_guards(region, Access::read);
  wait_for_writers(region.range());
  throw_if_faulty(region);
}

void Buffer::copy_to_host(ByteRange run, std::byte* target) {
  std::unique_lock lock(mutex());
  Gpu& gpu = stream_->gpu();
  const std::byte *on_host = copies_[host].data, *on_device = copies_[device].data;
  const std::vector<ByteRange> newer = traffic_ ? traffic_->stale[device].within(run) : std::vector<ByteRange>();
  const bool is_arriving = traffic_ && traffic_->arriving[device].intersects(run);
  lock.unlock();

  const DeviceScope scope(gpu.driver(), gpu.index());
  // Another thread may have begun an upload since `prepare_to_copy`. Shared memory has no host copy to upload.
  const auto after_upload = is_arriving ? std::unique_lock(traffic_->mutex) : std::unique_lock<std::mutex>();
  if (shared_ == nullptr) wait_for_writers(run);
  gpu.driver().download(target, on_device + run.begin, run.size(), {});
  for (const ByteRange part : newer) std::memcpy(target + (part.begin - run.begin), on_host + part.begin, part.size());
}

}  // namespace ndops::detail
