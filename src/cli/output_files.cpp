#include "src/cli/output_files.hpp"

#include <unistd.h>

#include <deque>

#include "shape/fail.hpp"
#include "src/executor/outputs.hpp"

namespace ndops::cli {

using namespace detail;

namespace {

namespace fs = std::filesystem;

constexpr const char* kStandardOutput = "/dev/stdout";

/// All that goes into one file.
struct Contents {
  fs::path path;
  NamedArrays arrays;
  /// Whether the arrays join those that the file has.
  bool updates;
};

/// The same for two names of one file, whether or not it exists yet. Empty for a pipe or a device, which any number of
/// results can follow each other into.
fs::path identity_of(const fs::path& path) {
  std::error_code unresolved;
  if (path == kStandardOutput || (is_file(path) && !fs::is_regular_file(path, unresolved))) return {};
  fs::path target = fs::absolute(path, unresolved);
  for (int links = 0; links < 40 && fs::is_symlink(target, unresolved); ++links) {
    target = target.parent_path() / fs::read_symlink(target, unresolved);
  }
  return fs::weakly_canonical(target, unresolved);
}

bool has_bytes(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent) && fs::file_size(path, absent) > 0;
}

void write(AtomicFile& file, const Contents& contents, const SaveNpzOptions& options) {
  const Format format = format_by_name(contents.path);
  if (contents.updates && has_bytes(contents.path)) {
    detail::ArrayFile(contents.path, {}, format, detail::ArrayFile::Detect::yes)
        .write_updated(file, contents.arrays, options);
  } else if (format == Format::npz) {
    write_npz(file, contents.arrays, options);
  } else if (format == Format::safetensors) {
    write_safetensors(file, contents.arrays, {});
  } else {
    write_npy(file, contents.arrays.begin()->second);
  }
}

}  // namespace

OutputFiles::Target OutputFiles::parse(const std::string& argument) {
  if (argument == "-") {
    if (isatty(STDOUT_FILENO) != 0)
      throw ArgumentError("'-o -' would write binary data to the terminal; leave it out to print");
    return {kStandardOutput, {}};
  }
  for (std::size_t colon = argument.find(':'); colon != std::string::npos; colon = argument.find(':', colon + 1)) {
    const fs::path path = argument.substr(0, colon);
    const bool is_archive =
        format_by_name(path) != Format::npy && !fs::is_directory(argument.substr(0, argument.find('/', colon)));
    if (is_archive || (has_bytes(path) && !is_file(argument))) {
      if (colon + 1 == argument.size())
        fail<ArgumentError>("an array's name must follow the colon, got '{}'", argument);
      return {path, argument.substr(colon + 1)};
    }
    if (path.extension() == ".npy" || names_other_format(path)) {
      fail<ArgumentError>("only a .npz or .safetensors file has named arrays, got '{}'", argument);
    }
  }
  if (names_other_format(argument)) {
    fail<ArgumentError>("'{}' names a format that ndops does not write; use .npy, .npz or .safetensors", argument);
  }
  return {argument, {}};
}

OutputFiles::OutputFiles(const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) targets_.push_back(parse(argument));
}

void OutputFiles::save(const OpInfo& op, const Arrays& results, const InputFiles& inputs,
                       const SaveNpzOptions& options) const {
  const bool all_in_one =
      targets_.size() == 1 && !targets_[0].member && format_by_name(targets_[0].path) != Format::npy;
  if (targets_.size() != results.size() && !all_in_one) {
    fail<ArgumentError>("{}: needs one -o for each output ({}: {}), or one .npz or .safetensors, got {}", op.name,
                        results.size(), joined(op.outputs), targets_.size());
  }
  std::vector<Contents> files;
  std::map<fs::path, std::size_t> numbers;
  if (all_in_one) files.push_back({targets_[0].path, {}, inputs.has_archive(targets_[0].path)});
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Target& target = targets_[all_in_one ? 0 : i];
    const fs::path identity = identity_of(target.path);
    const auto [number, is_new] = numbers.emplace(identity, files.size());
    const bool shares = !all_in_one && !is_new && !identity.empty();
    if (!all_in_one && !shares) files.push_back({target.path, {}, target.member || inputs.has_archive(target.path)});
    Contents& contents = shares ? files[number->second] : files.back();
    const bool is_added =
        contents.arrays.emplace(target.member.value_or(detail::output_name(op, i)), results[i]).second;
    if (!is_added || (shares && !(target.member && contents.updates))) {
      fail<ArgumentError>("{}: each -o must name a different file, or a different array of one, got '{}' twice",
                          op.name, target.path.string());
    }
  }

  std::deque<AtomicFile> outputs;
  for (const Contents& contents : files) outputs.emplace_back(contents.path);
  for (std::size_t i = 0; i < files.size(); ++i) write(outputs[i], files[i], options);
  AtomicFile::commit_all(outputs);
}

}  // namespace ndops::cli
