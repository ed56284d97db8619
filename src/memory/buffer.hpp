#pragma once

#include <atomic>
#include <mutex>
#include <utility>

#include "src/memory/host_memory.hpp"
#include "src/memory/suspects.hpp"
#include "src/memory/uses.hpp"
#include "src/runtime/context_state.hpp"

namespace ndops::detail {

enum class Access : std::uint8_t {
  read,
  /// May read the elements, and may change any of them.
  write,
  /// Sets every element without reading it.
  overwrite,
};

/// Who holds a claim. An op's lasts for its call. The others last as long as the user likes, so nothing waits for them.
/// A fused function claims the inputs of the ops that it has put off, only so that no other thread writes them.
enum class Holder : std::uint8_t { op, guard, exporter, fusion };

class Buffer;
class Submission;

/// One submission's use of a region, from before its launch until that launch is recorded.
struct Claim {
  Claim() = default;
  Claim(Buffer& claimed, Region part, Access how) : buffer(&claimed), region(std::move(part)), access(how) {}
  Claim(const NDArray& array, Access how) : buffer(array.buffer().get()), region(array), access(how) {}

  bool writes() const { return access != Access::read; }

  Buffer* buffer = nullptr;
  Region region;
  Access access = Access::read;
  /// The start of the buffer's copy on the submission's side, once that has begun.
  std::byte* data = nullptr;

  // The rest is for Submission and Buffer, which link claims together so that an op allocates nothing for them.
  const Submission* submission = nullptr;
  Claim *next_in_submission = nullptr, *next_in_buffer = nullptr;
  bool is_reserved = false;
  /// The uses on other streams that it has waited for.
  std::vector<Use> awaited;
};

/// The bytes behind an array and its views: a host copy and a device copy, each made when first needed.
/// It knows which ranges of each are stale, and which streams use them. docs/memory.md has the rules.
///
/// Its lock is never held across a wait, a transfer, or a call of the user's code.
class Buffer {
 public:
  explicit Buffer(std::size_t bytes) : bytes_(bytes) {}
  /// Over someone else's memory on `context`'s device, which stays the only copy.
  Buffer(void* data, std::size_t bytes, const Context& context, std::shared_ptr<void> owner);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  std::size_t bytes() const { return bytes_; }

  /// The host copy, if it is the only one and has no claim on it; else null. Reading it then takes no claim.
  std::byte* unclaimed_host_copy() const { return unclaimed_.load(std::memory_order_acquire); }

  // The three steps of a claim, which Submission takes.

  /// Lets other threads see a write or a guard. Returns false if an op on the other side must end first.
  bool reserve(Claim& claim);
  /// Brings the region to the claim's side, and orders its stream after conflicting uses. Throws AccessError if a
  /// guard conflicts with it, and IndexError if the host would read a bad result.
  void acquire(Claim& claim);
  /// Records the use at `tick`, if the claim was acquired, and ends it. An overwrite that failed has lost nothing.
  void release(Claim& claim, Tick tick, bool succeeded);

  /// Allocates a new buffer's copy on `context`'s side, for the caller to fill. It takes no lock.
  std::byte* allocate_unshared(const ContextState& context) {
    if (bytes_ == 0) return nullptr;
    if (side_of(context) == device) return allocate_unshared_on_device(context);
    copies_[host] = allocate_on_host(context.memory);
    update_unclaimed();
    return copies_[host].data;
  }
  /// Records the work that fills such a copy on the GPU.
  void record_unshared(Tick tick) { uses_.add(stream_, tick, whole(), true); }
  /// The device copy's address, for which `memory` is asked if there is none yet. Nothing is transferred.
  std::byte* place_on_device(const ContextState& context, const std::shared_ptr<MemoryResource>& memory);

  /// Whether `context` cannot use the memory, because it is shared and on the other side.
  bool is_shared_elsewhere(const ContextState& context) const {
    return shared_ != nullptr && shared_side_ != side_of(context);
  }
  /// Whether `context` should work on a temporary copy of the region, rather than on the buffer.
  bool needs_staging(const Region& region, const ContextState& context, Access access) {
    if (region.bytes() == 0) return false;
    if (shared_ != nullptr) return is_shared_elsewhere(context);
    return region.bytes() < bytes_ && is_better_staged(region, context, access) && !is_capturing(context);
  }
  /// Whether `context`'s device could ever hold the whole buffer.
  bool fits(const ContextState& context) const {
    return !context.stream || bytes_ <= context.stream->gpu().memory_bytes();
  }
  /// The context in which to fill such a copy, or to write it back: one on the other side from `context`.
  Context other_side(const ContextState& context);
  /// Waits until the region can be read from the device copy, and throws as a read on the host would.
  void prepare_to_copy(const Region& region);
  /// Then copies a run of it to `target`, without making a host copy of the buffer.
  void copy_to_host(ByteRange run, std::byte* target);

  /// Adds the checks on which the region's elements depend.
  void collect_checks(const Region& region, FaultChecks& checks);
  /// Notes that the region now depends on `check` alone, or on nothing if that is null.
  void set_check(const Region& region, const std::shared_ptr<FaultCheck>& check);
  /// Waits for the work on which the region depends, and throws IndexError if that met a bad index.
  void throw_if_faulty(const Region& region);
  bool has_suspects() const { return has_suspects_.load(std::memory_order_acquire); }

  /// Throws AccessError if the buffer is read-only and `access` writes, or if a live guard conflicts with it.
  void check_guards(const Region& region, Access access);
  /// Whether the host can read the region without a transfer.
  bool is_current_on_host(const Region& region);
  /// Whether it has no copy yet.
  bool is_blank();
  /// False once the device copy is on another GPU.
  bool can_be_on(Device gpu);

  /// While it is set, a fused function has yet to compute the elements, and any use of them throws.
  void set_pending(bool pending) { is_pending_.store(pending, std::memory_order_release); }
  bool is_pending() const { return is_pending_.load(std::memory_order_acquire); }

  /// Only before the buffer is shared.
  void make_read_only() { read_only_ = true; }
  bool is_read_only() const { return read_only_; }
  /// Whether nobody can change the bytes.
  bool is_constant() const { return read_only_ && !wrapped_; }

  /// Makes the copy on `context`'s side, which must be current, the only one. Until `end_export`, every use is ordered
  /// both ways with `context`'s stream.
  void begin_export(const ContextState& context);
  void end_export(const ContextState& context, bool read_only);
  /// The memory that others can reach too, because it is wrapped or exported; else null.
  const std::byte* shared_memory() const { return shared_; }
  /// Whether others have ever been able to write it. A bool may then be any byte.
  bool was_shared() const { return wrapped_ || was_exported_.load(std::memory_order_relaxed); }

 private:
  enum Side : std::uint8_t { host, device };

  struct Copy {
    std::byte* data = nullptr;
    /// Null if there is no block to give back.
    std::shared_ptr<MemoryResource> memory;
  };
  /// An upload that reads pinned memory in stream order.
  struct Upload {
    std::shared_ptr<Event> finished;
    ByteRange range;
  };
  /// What a buffer needs only once it has been used on both sides.
  struct Traffic {
    /// Where each copy is older than the other.
    std::array<RangeSet, 2> stale;
    /// What a transfer that is under way will bring to each side.
    std::array<ByteRange, 2> arriving;
    /// What each side has been charged for fetching parts, since the other side last wrote.
    std::array<std::size_t, 2> rent{};
    std::vector<Upload> uploads;
    /// Held for a transfer, and for allocating the device copy.
    std::mutex mutex;
  };
  /// A stream on which others use shared memory.
  struct Sharer {
    std::shared_ptr<Stream> stream;
    std::shared_ptr<void> lease;
  };

  static Side side_of(const ContextState& context) { return context.device.is_cuda() ? device : host; }
  static Side side_of(const Claim& claim);
  static Side other(Side side) { return side == host ? device : host; }
  ByteRange whole() const { return {0, bytes_}; }
  std::mutex& mutex() const;
  Copy allocate_on_host(const std::shared_ptr<MemoryResource>& memory) {
    if (SmallBlock::serves(bytes_, memory)) return {small_.last(bytes_), nullptr};
    return {static_cast<std::byte*>(memory->allocate(bytes_, nullptr)), memory};
  }
  std::byte* allocate_unshared_on_device(const ContextState& context);

  // These need the lock.
  void update_unclaimed() {
    unclaimed_.store(claims_ == nullptr && copies_[device].data == nullptr ? copies_[host].data : nullptr,
                     std::memory_order_release);
  }
  Traffic& traffic();
  void install(Side side, Copy copy);
  void refuse_conflicts(const Region& region, Access access, bool host_guard) const;
  void mark_written(Side side, ByteRange range);
  void find_conflicts(ByteRange range, bool writes, const Stream* waiter, std::vector<Use>& found) const;
  bool has_write_guard(Side side, ByteRange range) const;
  bool is_missing(Side side, ByteRange range) const;
  bool has_paid_for_whole(Side side) const;
  void charge_rent(Side side, const Region& region);

  // These take it.
  Gpu& gpu();
  bool is_better_staged(const Region& region, const ContextState& context, Access access);
  void place_on_host(const std::shared_ptr<MemoryResource>& memory);
  void wait_for_writers(ByteRange range);
  void bring(const Claim& claim);
  std::vector<ByteRange> begin_transfer(const Claim& claim, ByteRange range);
  void download(const std::vector<ByteRange>& parts);
  void upload(const std::vector<ByteRange>& parts, const ContextState& context);
  void end_transfer(Side side, const std::vector<ByteRange>& parts, bool succeeded);
  void wait_for_uploads(ByteRange range);
  void free_device_copy();

  const std::size_t bytes_;
  const bool wrapped_ = false;
  bool read_only_ = false;
  std::atomic<bool> has_suspects_ = false, was_exported_ = false, is_pending_ = false;
  std::atomic<Side> shared_side_ = host;
  int exports_ = 0;
  std::atomic<const std::byte*> shared_ = nullptr;
  std::atomic<std::byte*> unclaimed_ = nullptr;
  std::shared_ptr<void> owner_;
  std::vector<Sharer> sharers_;

  std::array<Copy, 2> copies_;
  std::unique_ptr<Traffic> traffic_;
  /// The stream that used the device copy last.
  std::shared_ptr<Stream> stream_;
  Uses uses_;
  Suspects suspects_;
  /// The reserved claims.
  Claim* claims_ = nullptr;
  SmallBlock small_;
};

}  // namespace ndops::detail
