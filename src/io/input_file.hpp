#pragma once

#include <ndops/io.hpp>

#include "shape/fail.hpp"

namespace ndops::detail {

/// A file that is being loaded. It reports the progress of its reads.
class InputFile {
 public:
  InputFile(const std::filesystem::path& path, const LoadOptions& options);
  ~InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  std::uint64_t size() const { return size_; }
  void read_at(std::uint64_t offset, std::span<std::byte> bytes);
  void report_done() const;

 private:
  const LoadOptions& options_;
  int descriptor_ = -1;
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

/// Returns `read(file)`, and names the file in any error from it.
template <class Read>
auto load_file(const std::filesystem::path& path, const LoadOptions& options, Read read) {
  return concerning(text("cannot load '{}'", path.string()), [&] {
    InputFile file(path, options);
    auto result = read(file);
    file.report_done();
    return result;
  });
}

/// Leaves in `entries`, a map from the names of a file's arrays, only those that were asked for.
template <class Entries>
void keep_chosen(Entries& entries, const LoadOptions& options) {
  if (options.names.empty()) return;
  Entries chosen;
  for (const std::string& name : options.names) {
    if (!entries.contains(name)) {
      fail<FileError>("it has no array '{}'; it has {:.400}", name,
                      entries.empty() ? "none" : joined(entries, [](const auto& entry) { return entry.first; }));
    }
    chosen.emplace(name, entries.at(name));
  }
  entries = std::move(chosen);
}

}  // namespace ndops::detail
