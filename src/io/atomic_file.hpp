#pragma once

#include <ndops/api.h>

#include <cstddef>
#include <filesystem>
#include <span>

namespace ndops::detail {

/// A file that is written beside its destination and takes its place only on `commit`. Until then, and if anything
/// fails, whatever was there stays whole. A destination that is no regular file, such as a pipe, is written directly.
class NDOPS_API AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::span<const std::byte> bytes);
  /// Gets the bytes onto the disk. After this, `commit` has only a rename left to do.
  void finish();
  void commit();

 private:
  [[noreturn]] void fail_with_errno() const;

  std::filesystem::path path_, destination_, temporary_;
  int descriptor_ = -1;
};

}  // namespace ndops::detail
