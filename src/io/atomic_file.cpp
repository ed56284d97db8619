#include "src/io/atomic_file.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <random>
#include <vector>

#include "shape/fail.hpp"

namespace ndops::detail {
namespace {

namespace fs = std::filesystem;

/// Gives a new file the owner, the permissions and the extended attributes of the one that it replaces, as far as this
/// user may. Access control lists are such attributes.
void inherit(int file, const fs::path& old_path, const struct stat& old) {
  if (::fchown(file, old.st_uid, old.st_gid) != 0) std::ignore = ::fchown(file, static_cast<uid_t>(-1), old.st_gid);
  std::vector<char> names(XATTR_LIST_MAX), value(XATTR_SIZE_MAX);
  const ssize_t length = ::listxattr(old_path.c_str(), names.data(), names.size());
  for (ssize_t at = 0; at < length; at += static_cast<ssize_t>(std::strlen(&names[at])) + 1) {
    const ssize_t size = ::getxattr(old_path.c_str(), &names[at], value.data(), value.size());
    if (size >= 0) ::fsetxattr(file, &names[at], value.data(), size, 0);
  }
  ::fchmod(file, old.st_mode & 0777);
}

std::string link_to(const Descriptor& file) { return text("/proc/self/fd/{}", file.number()); }

bool exchange_names(const fs::path& a, const fs::path& b) {
  return ::renameat2(AT_FDCWD, a.c_str(), AT_FDCWD, b.c_str(), RENAME_EXCHANGE) == 0;
}

}  // namespace

template <class F>
void AtomicFile::attempt(const F& f) const try {
  f();
} catch (const FileError& error) {
  fail<FileError>("cannot write '{}': {}", path_.string(), error.detail());
}

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  attempt([&] {
    const LinkTarget target = follow_links(path_);
    struct stat old{};
    replaces_ = ::stat(target.path.c_str(), &old) == 0;
    if (!replaces_ && (errno != ENOENT || !target.path.has_filename())) check_system_call(-1);
    if (target.is_open_file || (replaces_ && !S_ISREG(old.st_mode))) {
      file_ = target.open(O_WRONLY);
      if (S_ISREG(old.st_mode)) check_system_call(::lseek(file_.number(), 0, SEEK_END));
      return;
    }
    if (replaces_) check_system_call(::faccessat(AT_FDCWD, target.path.c_str(), W_OK, AT_EACCESS));
    create_beside(target.path);
    if (replaces_) inherit(file_.number(), destination_, old);
  });
}

AtomicFile::~AtomicFile() {
  if (!hidden_.empty()) ::unlink(hidden_.c_str());
}

fs::path AtomicFile::new_hidden_name() const {
  return destination_.parent_path() / text(".ndops-{:08x}.tmp", std::random_device()());
}

void AtomicFile::create_beside(const fs::path& destination) {
  destination_ = destination.has_parent_path() ? destination : "." / destination;
  const int nameless = ::open(destination_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (nameless >= 0) file_ = Descriptor(nameless);
  if (file_ && ::access(link_to(file_).c_str(), F_OK) == 0) return;
  // NFS and some other file systems have no nameless files.
  const fs::path name = new_hidden_name();
  file_ = Descriptor(::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  hidden_ = name;
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  attempt([&] { file_.write(bytes); });
}

void AtomicFile::write_at(std::uint64_t offset, std::span<const std::byte> bytes) {
  attempt([&] {
    if (destination_.empty() && !spool_) spool_ = Descriptor::temporary();
    (spool_ ? spool_ : file_).write_at(offset, bytes);
  });
}

void AtomicFile::flush() {
  attempt([&] {
    if (!destination_.empty()) check_system_call(::fsync(file_.number()));
    if (!spool_) return;
    check_system_call(::lseek(spool_.number(), 0, SEEK_SET));
    file_.append(spool_);
  });
}

void AtomicFile::take_name() {
  if (destination_.empty() || !hidden_.empty()) return;
  const fs::path name = new_hidden_name();
  attempt([&] {
    check_system_call(::linkat(AT_FDCWD, link_to(file_).c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW));
  });
  hidden_ = name;
}

fs::path AtomicFile::draft() {
  take_name();
  return fs::absolute(hidden_);
}

// An exchange keeps the old file until the end, so that it can be put back.
void AtomicFile::take_place() {
  if (destination_.empty() || (replaces_ && exchange_names(hidden_, destination_))) return;
  attempt([&] { check_system_call(::rename(hidden_.c_str(), destination_.c_str())); });
  hidden_.clear();
}

void AtomicFile::give_place_back() noexcept {
  if (!hidden_.empty()) exchange_names(hidden_, destination_);
  else if (!replaces_) ::unlink(destination_.c_str());
}

void AtomicFile::commit() {
  flush();
  take_name();
  replaces_ = false;  // nothing comes after it that could fail, so a plain rename will do
  take_place();
}

void AtomicFile::commit_all(std::deque<AtomicFile>& files) {
  for (AtomicFile& file : files) file.flush();
  for (AtomicFile& file : files) file.take_name();
  std::size_t placed = 0;
  try {
    for (; placed < files.size(); ++placed) files[placed].take_place();
  } catch (...) {
    while (placed > 0) files[--placed].give_place_back();
    throw;
  }
}

}  // namespace ndops::detail
