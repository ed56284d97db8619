#pragma once

#include <ndops/io.hpp>

#include "shape/fail.hpp"
#include "src/io/descriptor.hpp"

namespace ndops::detail {

/// A file that is being loaded. It reports the progress of its reads. A pipe is first copied to a temporary file.
class InputFile {
 public:
  InputFile(const std::filesystem::path& path, LoadOptions options);

  const LoadOptions& options() const { return options_; }
  std::uint64_t size() const { return size_; }
  void read_at(std::uint64_t offset, std::span<std::byte> bytes);
  void report_done() const;

 private:
  LoadOptions options_;
  Descriptor file_;
  std::uint64_t size_ = 0, done_ = 0;
};

/// Returns `f()`. An error from it becomes a FileError that starts with `subject`, unless memory ran out.
template <class F>
auto concerning(const std::string& subject, F f) try {
  return f();
} catch (const OutOfMemoryError&) {
  throw;
} catch (const Error& error) {
  fail<FileError>("{}: {}", subject, error.detail());
}

template <class F>
auto concerning_array(const std::string& name, F f) {
  return concerning(text("array '{}'", name), f);
}

}  // namespace ndops::detail
