#include "src/io/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

namespace ndops::detail {

InputFile::InputFile(const std::filesystem::path& path, LoadOptions options)
    : options_(std::move(options)), file_(follow_links(path).open(O_RDONLY)) {
  struct stat status{};
  check_system_call(::fstat(file_.number(), &status));
  if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) {
    const Descriptor pipe = std::exchange(file_, Descriptor::temporary());
    file_.append(pipe);
    check_system_call(::fstat(file_.number(), &status));
  }
  if (S_ISDIR(status.st_mode)) throw FileError(std::generic_category().message(EISDIR));
  if (!S_ISREG(status.st_mode)) throw FileError("it is a device, where a file or a pipe is needed");
  size_ = status.st_size;
}

void InputFile::read_at(std::uint64_t offset, std::span<std::byte> bytes) {
  constexpr std::size_t kBytesBetweenReports = 16 << 20;
  if (offset > size_ || bytes.size() > size_ - offset) throw FileError("it is cut short");
  while (!bytes.empty()) {
    const ssize_t count =
        ::pread(file_.number(), bytes.data(), std::min(bytes.size(), kBytesBetweenReports), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) throw FileError(count == 0 ? "it shrank as it was read" : std::generic_category().message(errno));
    bytes = bytes.subspan(count);
    offset += count;
    done_ += count;
    if (options_.progress && done_ < size_) options_.progress(done_, size_);
  }
}

void InputFile::report_done() const {
  if (options_.progress) options_.progress(size_, size_);
}

}  // namespace ndops::detail
