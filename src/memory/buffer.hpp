#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "src/memory/host_memory.hpp"
#include "src/runtime/context_state.hpp"

namespace ndops::detail {

enum class Access : std::uint8_t {
  read,
  /// Changes some bytes, so the rest must be up to date.
  write,
  /// Changes every byte, so none need be.
  overwrite,
};

/// The bytes behind an array and its views: a host copy and a device copy, each made when first needed.
/// It alone keeps the two coherent, and orders the streams that use them. docs/memory.md lists the rules.
class Buffer {
 public:
  explicit Buffer(std::size_t bytes) : bytes_(bytes) {}
  /// Over someone else's memory on `context`'s device, which stays the only copy.
  Buffer(void* data, std::size_t bytes, const Context& context, std::shared_ptr<void> owner);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  std::size_t bytes() const { return bytes_; }

  /// Brings the bytes to `context`'s device, orders its stream after conflicting uses, and records this use.
  /// Throws AccessError if a live guard conflicts with it.
  std::byte* acquire(const Context& context, Access access);
  /// Marks `context`'s copy as the only current one. Until this is called, an overwrite that failed has lost nothing.
  void finish_write(const Context& context);
  /// Allocates a new buffer's copy on `context`'s side, for the caller to fill. It takes no lock.
  std::byte* allocate_unshared(const Context& context);

  /// The device copy's address, for a Graph that is being recorded to run on `context`. Nothing is transferred.
  std::byte* place_on_device(const ContextState& context, Access access);
  /// Takes the device block of an equally large buffer that nobody else holds. False if there is no need, or no block.
  bool take_device_block(Buffer& dropped);

  /// `acquire` for a guard, which then holds its claim until `release_guard`.
  std::byte* acquire_guard(const Context& context, Access access);
  void release_guard(Device device, Access access);
  /// Throws AccessError if a live guard conflicts with `access`.
  void check_guards(Access access);

  /// Whether the host can read the bytes without a transfer.
  bool is_current_on_host();
  /// Whether nothing has been written yet.
  bool is_blank();
  /// False once the device copy is on another GPU.
  bool can_be_on(Device gpu);

  /// Only before the buffer is shared.
  void make_read_only() { read_only_ = true; }
  bool is_read_only() const { return read_only_; }
  /// Whether nobody can change the bytes.
  bool is_constant() const { return read_only_ && !wrapped_; }

  /// `acquire` for code outside ndops. Until each `end_export`, the copy on `context`'s side is the only one.
  std::byte* begin_export(const Context& context, Access access);
  void end_export();

  /// The memory that others can reach too, because it is wrapped or exported; else null.
  const std::byte* shared_memory() const { return shared_; }
  /// Whether `context` cannot use the memory, because it is shared and on the other side.
  bool needs_staging(const Context& context) const {
    return shared_ != nullptr && shared_on_device_ != context.state().device.is_cuda();
  }
  /// A context on the side where shared memory lies.
  Context home();

 private:
  struct Copy {
    std::byte* data = nullptr;
    /// Null if there is no block to give back.
    std::shared_ptr<MemoryResource> memory;
    bool current = false;
  };

  std::byte* acquire_locked(const Context& context, Access access);
  std::byte* acquire_on_host(const std::shared_ptr<MemoryResource>& memory, Access access);
  std::byte* acquire_on_device(const ContextState& context, Access access);
  void allocate_on_host(const std::shared_ptr<MemoryResource>& memory);
  void allocate_on_device(const ContextState& context);
  void finish_write_locked(const Context& context);
  void refuse_conflicts(Access access) const;
  void record_read(const std::shared_ptr<Stream>& stream);
  void record_write(const std::shared_ptr<Stream>& stream);
  void finish_upload();
  std::shared_ptr<Stream> stream_to_free_on() const;

  const std::size_t bytes_;
  const bool wrapped_ = false;
  bool read_only_ = false;
  std::shared_ptr<void> owner_;
  std::atomic<const std::byte*> shared_ = nullptr;
  std::atomic<bool> shared_on_device_ = false;

  std::mutex mutex_;
  Copy host_, device_;
  /// The stream that last wrote the device copy, or allocated it, and the others that have read it since.
  std::shared_ptr<Stream> writer_;
  std::vector<std::shared_ptr<Stream>> readers_;
  std::unique_ptr<Event> upload_;
  int read_guards_ = 0, write_guards_ = 0, device_guards_ = 0, exports_ = 0;
  SmallBlock small_;
};

}  // namespace ndops::detail
