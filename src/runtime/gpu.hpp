#pragma once

#include <mutex>
#include <unordered_map>

#include "src/runtime/fault_check.hpp"

namespace ndops::detail {

class Stream;

/// What the streams of one device share.
class Gpu : public std::enable_shared_from_this<Gpu> {
 public:
  /// The device must be current.
  Gpu(std::shared_ptr<Driver> driver, int index);

  Driver& driver() const { return *driver_; }
  int index() const { return index_; }
  std::size_t memory_bytes() const { return memory_bytes_; }
  const std::shared_ptr<StreamCache>& default_memory() const { return default_memory_; }
  FaultChecker& checker() { return checker_; }
  /// Frees go here when they must wait for work that no live stream already waits for.
  StreamHandle free_stream() const { return free_stream_; }

  std::shared_ptr<Stream> create_stream(StreamKind kind);
  /// There is one Stream for each handle, however often it is borrowed.
  std::shared_ptr<Stream> borrow_stream(StreamHandle handle);
  /// Called when a Stream goes.
  void forget_stream(StreamHandle handle);

 private:
  std::shared_ptr<Driver> driver_;
  int index_;
  std::size_t memory_bytes_ = driver_->memory_bytes();
  std::shared_ptr<StreamCache> default_memory_ = driver_->default_memory();
  StreamHandle free_stream_ = driver_->create_stream(StreamKind::non_blocking);
  FaultChecker checker_{*driver_};

  std::mutex mutex_;
  std::unordered_map<StreamHandle, std::weak_ptr<Stream>> streams_;
};

}  // namespace ndops::detail
