// File descriptors, and paths that name them.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <span>
#include <utility>

namespace ndops::detail {

/// An open file, or none. Its calls throw FileError with the system's reason, and name no path.
class Descriptor {
 public:
  Descriptor() = default;
  /// Takes what a system call returned, and throws if that is its failure.
  explicit Descriptor(int result);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  /// An empty file without a name, which gives a pipe's bytes a place where they can be reached in any order.
  static Descriptor temporary();

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }

  void write(std::span<const std::byte> bytes) const;
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes) const;
  /// Writes all that is left to read of `source`.
  void append(const Descriptor& source) const;

 private:
  int number_ = -1;
};

/// Throws FileError with errno's text if a system call returned a negative number.
void check_system_call(std::int64_t result);

/// Where a path leads, through any symbolic links at its end.
struct LinkTarget {
  /// It need not exist.
  std::filesystem::path path;
  /// Whether `path` is one of the kernel's links to an open file, as /dev/stdout leads to.
  bool is_open_file = false;

  /// Opens it. A file that this process has open is shared, not opened anew, which a socket would not allow.
  Descriptor open(int flags) const;
};
LinkTarget follow_links(std::filesystem::path path);

}  // namespace ndops::detail
