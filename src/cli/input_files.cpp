#include "src/cli/input_files.hpp"

#include <algorithm>

#include "shape/fail.hpp"

namespace ndops::cli {

using namespace detail;

namespace {

namespace fs = std::filesystem;

/// Where FILE ends in `FILE` or `FILE:NAME`. Either part may hold colons.
std::size_t end_of_path(const std::string& argument) {
  for (std::size_t end = argument.size(); end != 0 && end != std::string::npos; end = argument.rfind(':', end - 1)) {
    if (argument.substr(0, end) == "-" || is_file(argument.substr(0, end))) return end;
  }
  return argument.size();
}

}  // namespace

bool is_file(const fs::path& path) {
  std::error_code unreadable;
  const fs::file_status status = fs::status(path, unreadable);
  return fs::exists(status) && !fs::is_directory(status);
}

Source InputFiles::open(const std::string& argument) {
  const std::string label = argument.substr(0, end_of_path(argument));
  const fs::path path = label == "-" ? "/dev/stdin" : label;
  LoadOptions options = options_;
  options.progress = [this](std::uint64_t done, std::uint64_t total) {
    if (progress_) progress_->show(done, total);
  };
  auto& file =
      files_.try_emplace(path, path, options, format_by_name(path), detail::ArrayFile::Detect::yes).first->second;
  if (label == argument) return {file, label, file.names()};
  if (file.format() == Format::npy) fail<ArgumentError>("a .npy file has no named arrays, got '{}'", argument);
  return {file, label, file.names({argument.substr(label.size() + 1)})};
}

NDArray InputFiles::load(const Source& source, const std::string& name) {
  progress_.emplace("loading " + source.label);
  const std::shared_ptr<void> ending(nullptr, [this](void*) { progress_.reset(); });
  return source.file.load({name}).at(name);
}

NDArray InputFiles::load_one(const std::string& argument) {
  const Source source = open(argument);
  if (source.names.size() != 1) {
    fail<ArgumentError>("'{0}' holds {1} arrays, so name one as '{0}:NAME'. It has: {2:.400}", argument,
                        source.names.size(), joined(source.names));
  }
  return load(source, source.names[0]);
}

bool InputFiles::has_archive(const fs::path& path) const {
  return std::ranges::any_of(files_, [&](const auto& entry) {
    std::error_code absent;
    return entry.second.format() != Format::npy && fs::equivalent(entry.first, path, absent);
  });
}

}  // namespace ndops::cli
