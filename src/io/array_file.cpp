#include "src/io/array_file.hpp"

#include <algorithm>

#include "src/io/input_file.hpp"
#include "src/io/npy.hpp"

namespace ndops::detail {
namespace {

std::optional<Format> format_by_content(InputFile& file) {
  std::string start(std::min<std::uint64_t>(file.size(), 9), '\0');
  file.read_at(0, std::as_writable_bytes(std::span(start)));
  if (start.starts_with(kNpyMagic)) return Format::npy;
  if (start.ends_with(std::string_view("\0\0{", 3))) return Format::safetensors;
  return start.starts_with("PK") ? std::optional(Format::npz) : std::nullopt;
}

}  // namespace

ArrayFile::ArrayFile(const std::filesystem::path& path, const LoadOptions& options, Format expected, Detect detect)
    : subject_(text("cannot load '{}'", path.string())), format_(expected) {
  concerning(subject_, [&] {
    file_ = std::make_unique<InputFile>(path, options);
    if (detect == Detect::yes) format_ = format_by_content(*file_).value_or(expected);
    reader_ = std::array{npy_reader, npz_reader, safetensors_reader}[static_cast<int>(format_)](*file_);
    names_ = reader_->names();
  });
}

ArrayFile::~ArrayFile() = default;

template <class F>
auto ArrayFile::concerning_member(const std::string& name, F f) {
  return concerning(subject_, [&] { return format_ == Format::npy ? f() : concerning_array(name, f); });
}

std::vector<std::string> ArrayFile::names(const std::vector<std::string>& wanted) const {
  for (const std::string& name : wanted) {
    if (std::ranges::binary_search(names_, name)) continue;
    fail<FileError>("{}: it has no array '{}'; it has {:.400}", subject_, name,
                    names_.empty() ? "none" : joined(names_));
  }
  if (wanted.empty()) return names_;
  std::vector<std::string> distinct = wanted;
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  return distinct;
}

ArrayInfo ArrayFile::describe(const std::string& name) {
  return concerning_member(name, [&] { return reader_->describe(name); });
}

NamedArrays ArrayFile::load(const std::vector<std::string>& wanted) {
  const std::vector<std::string> chosen = names(wanted);
  concerning(subject_, [&] { reader_->check_size(chosen); });
  NamedArrays arrays;
  for (const std::string& name : chosen)
    arrays.emplace(name, concerning_member(name, [&] { return reader_->read(name); }));
  file_->report_done();
  return arrays;
}

void ArrayFile::write_updated(AtomicFile& output, const NamedArrays& arrays, const SaveNpzOptions& options) {
  reader_->write_updated(output, arrays, options);
}

}  // namespace ndops::detail
