#include "src/cli/files.hpp"

#include <deque>
#include <fstream>

#include "shape/fail.hpp"
#include "src/cli/progress.hpp"
#include "src/io/writers.hpp"

namespace ndops::cli {
namespace {

namespace fs = std::filesystem;

enum class Format : std::uint8_t { npy, npz, safetensors };

Format format_by_name(const fs::path& path) {
  return path.extension() == ".npz"           ? Format::npz
         : path.extension() == ".safetensors" ? Format::safetensors
                                              : Format::npy;
}

bool is_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

Format format_by_content(const fs::path& path) {
  std::string start(9, '\0');
  if (is_file(path)) std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  if (start.starts_with("\x93NUMPY")) return Format::npy;
  if (start.ends_with(std::string_view("\0\0{", 3))) return Format::safetensors;
  return start.starts_with("PK") ? Format::npz : format_by_name(path);
}

/// Where FILE ends in `FILE` or `FILE:NAME`. Either part may hold colons.
std::size_t end_of_path(const std::string& argument) {
  for (std::size_t end = argument.size(); end != 0 && end != std::string::npos; end = argument.rfind(':', end - 1)) {
    if (is_file(argument.substr(0, end))) return end;
  }
  return argument.size();
}

}  // namespace

NamedArrays load_all(const std::string& argument, LoadOptions options) {
  const std::string path = argument.substr(0, end_of_path(argument));
  if (path != argument) options.names = {argument.substr(path.size() + 1)};
  ProgressLine line("loading " + path);
  options.progress = std::bind_front(&ProgressLine::show, &line);

  const Format format = format_by_content(path);
  if (format == Format::npz) return load_npz(path, options);
  if (format == Format::safetensors) return load_safetensors(path, options);
  if (path != argument) fail<ArgumentError>("a .npy file has no named arrays, got '{}'", argument);
  return {{path, load_npy(path, options)}};
}

NDArray load_one(const std::string& argument, const LoadOptions& options) {
  const NamedArrays arrays = load_all(argument, options);
  if (arrays.size() != 1) {
    fail<ArgumentError>("'{0}' holds {1} arrays, so name one as '{0}:NAME'. It has: {2:.400}", argument, arrays.size(),
                        joined(arrays, [](const auto& entry) { return entry.first; }));
  }
  return arrays.begin()->second;
}

bool is_archive(const fs::path& path) { return format_by_name(path) != Format::npy; }

void save_all(const std::vector<std::string>& paths, const std::vector<std::string>& names, const Arrays& arrays,
              bool compressed) {
  std::deque<detail::AtomicFile> files;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    NamedArrays contents;
    for (std::size_t k = 0; k < arrays.size(); ++k) {
      if (k == i || paths.size() == 1) contents.emplace(names[k], arrays[k]);
    }
    detail::AtomicFile& file = files.emplace_back(paths[i]);
    switch (format_by_name(paths[i])) {
      case Format::npy: write_npy(file, arrays[i]); break;
      case Format::npz: write_npz(file, contents, {compressed}); break;
      case Format::safetensors: write_safetensors(file, contents, {}); break;
    }
    file.finish();
  }
  for (detail::AtomicFile& file : files) file.commit();
}

}  // namespace ndops::cli
