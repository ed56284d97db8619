#include "src/io/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <utility>

#include "shape/fail.hpp"

namespace ndops::detail {

AtomicFile::AtomicFile(std::filesystem::path path) : path_(std::move(path)) {
  struct stat existing{};
  const bool exists = ::stat(path_.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail_with_errno();
    return;
  }
  if (exists && ::access(path_.c_str(), W_OK) != 0) fail_with_errno();

  std::error_code unresolved;
  destination_ = std::filesystem::weakly_canonical(path_, unresolved);  // write through a link, not over it
  if (unresolved) destination_ = path_;
  const auto temporary = destination_.parent_path() / text(".ndops-{:08x}.tmp", std::random_device()());
  descriptor_ = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail_with_errno();
  temporary_ = temporary;
  if (exists) ::fchmod(descriptor_, existing.st_mode & 0777);
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) bytes = bytes.subspan(written);
    else if (errno != EINTR) fail_with_errno();
  }
}

void AtomicFile::finish() {
  if (descriptor_ < 0) return;
  if (!temporary_.empty() && ::fsync(descriptor_) != 0) fail_with_errno();
  if (::close(std::exchange(descriptor_, -1)) != 0) fail_with_errno();
}

void AtomicFile::commit() {
  finish();
  if (!temporary_.empty() && ::rename(temporary_.c_str(), destination_.c_str()) != 0) fail_with_errno();
  temporary_.clear();
}

void AtomicFile::fail_with_errno() const {
  const std::string reason = std::generic_category().message(errno);
  fail<FileError>("cannot write '{}': {}", path_.string(), reason);
}

}  // namespace ndops::detail
