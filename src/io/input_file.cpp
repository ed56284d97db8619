#include "src/io/input_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace ndops::detail {

InputFile::InputFile(const std::filesystem::path& path, const LoadOptions& options) : options_(options) {
  std::error_code error;
  size_ = std::filesystem::file_size(path, error);
  if (error) throw FileError(error.message());
  descriptor_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) throw FileError(std::generic_category().message(errno));
}

InputFile::~InputFile() { ::close(descriptor_); }

void InputFile::read_at(std::uint64_t offset, std::span<std::byte> bytes) {
  constexpr std::size_t kBytesBetweenReports = 16 << 20;
  if (offset > size_ || bytes.size() > size_ - offset) throw FileError("it is cut short");
  while (!bytes.empty()) {
    const ssize_t count =
        ::pread(descriptor_, bytes.data(), std::min(bytes.size(), kBytesBetweenReports), static_cast<off_t>(offset));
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
