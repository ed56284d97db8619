#include "src/io/descriptor.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/vfs.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <ndops/error.hpp>
#include <vector>

namespace ndops::detail {
namespace {

namespace fs = std::filesystem;

/// Repeats a read or a write that a signal interrupted, or for which a non-blocking pipe was not ready.
template <class Transfer>
std::size_t transferred(int descriptor, std::int16_t event, const Transfer& transfer) {
  ssize_t count = transfer();
  for (; count < 0 && (errno == EINTR || errno == EAGAIN); count = transfer()) {
    pollfd wanted{descriptor, event, 0};
    ::poll(&wanted, 1, -1);
  }
  check_system_call(count);
  return count;
}

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

}  // namespace

void check_system_call(std::int64_t result) {
  if (result < 0) throw FileError(std::generic_category().message(errno));
}

Descriptor::Descriptor(int result) : number_(result) { check_system_call(result); }

Descriptor Descriptor::temporary() {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  return Descriptor(file ? ::fcntl(::fileno(file.get()), F_DUPFD_CLOEXEC, 0) : -1);
}

void Descriptor::write(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    bytes = bytes.subspan(transferred(number_, POLLOUT, [&] { return ::write(number_, bytes.data(), bytes.size()); }));
  }
}

void Descriptor::write_at(std::uint64_t offset, std::span<const std::byte> bytes) const {
  check_system_call(::lseek(number_, static_cast<off_t>(offset), SEEK_SET));
  write(bytes);
}

void Descriptor::append(const Descriptor& source) const {
  std::vector<std::byte> block(1 << 20);
  const auto read = [&] { return ::read(source.number_, block.data(), block.size()); };
  while (const std::size_t count = transferred(source.number_, POLLIN, read)) write(std::span(block).first(count));
}

LinkTarget follow_links(fs::path path) {
  constexpr int kMaxLinks = 40;  // Linux's own limit
  for (int links = 0; links < kMaxLinks; ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(path, not_a_link);
    if (not_a_link) return {path};
    struct statfs system{};
    if (::statfs(folder_of(path).c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC) return {path, true};
    path = path.parent_path() / next;
  }
  throw FileError(std::generic_category().message(ELOOP));
}

Descriptor LinkTarget::open(int flags) const {
  std::error_code unknown;
  const bool is_ours = is_open_file && (fs::equivalent(folder_of(path), "/proc/self/fd", unknown) ||
                                        fs::equivalent(folder_of(path), "/proc/thread-self/fd", unknown));
  return Descriptor(is_ours ? ::fcntl(std::stoi(path.filename()), F_DUPFD_CLOEXEC, 0)
                            : ::open(path.c_str(), flags | O_CLOEXEC));
}

}  // namespace ndops::detail
