// The files that a command reads. Their formats are told by their first bytes.
#pragma once

#include "src/cli/formats.hpp"
#include "src/cli/progress.hpp"

namespace ndops::cli {

/// What an argument `FILE` or `FILE:NAME` refers to. The file `-` is the standard input.
struct Source {
  detail::ArrayFile& file;
  /// FILE, as it was typed.
  std::string label;
  /// NAME, or all of the file's names.
  std::vector<std::string> names;
};

/// Each file is opened once, so that a pipe can serve several arguments.
class InputFiles {
 public:
  explicit InputFiles(LoadOptions options) : options_(std::move(options)) {}

  Source open(const std::string& argument);
  NDArray load(const Source& source, const std::string& name);
  /// The array that an argument names, which must be just one.
  NDArray load_one(const std::string& argument);
  /// Whether one of the files is an archive, and is this one under whatever name.
  bool has_archive(const std::filesystem::path& path) const;

 private:
  LoadOptions options_;
  std::optional<ProgressLine> progress_;
  std::map<std::filesystem::path, detail::ArrayFile> files_;
};

/// Whether there is anything but a folder at a path.
bool is_file(const std::filesystem::path& path);

}  // namespace ndops::cli
