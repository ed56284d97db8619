// .npz: a ZIP archive of .npy files.
#include <set>

#include "src/io/array_file.hpp"
#include "src/io/npy.hpp"
#include "src/io/utf8.hpp"
#include "src/io/zip.hpp"

namespace ndops {
namespace {

using namespace detail;

constexpr std::string_view kSuffix = ".npy";

void add_arrays(ZipWriter& zip, const NamedArrays& arrays) {
  for (const auto& entry : arrays) {
    const std::string& name = entry.first;
    check_utf8(name, "an array's name");
    if (name.find('\0') != std::string::npos || name.starts_with('/') || name.starts_with("__MACOSX/") ||
        name.size() > UINT16_MAX - kSuffix.size()) {
      fail<ArgumentError>("an array's name in a .npz must be a relative path, got {:.100?}", name);
    }
    with_npy_bytes(entry.second, [&](auto header, auto data) { zip.add(name + std::string(kSuffix), header, data); });
  }
}

class NpzReader final : public FormatReader {
 public:
  // As in NumPy, of two members with one name the later counts. One that has the suffix keeps it if another array
  // has its name without.
  explicit NpzReader(InputFile& file) : file_(file), zip_(file), members_(zip_.members()) {
    for (const ZipReader::Member& member : members_) {
      if (!member.name.ends_with(kSuffix) && is_array(member)) arrays_[member.name] = &member;
    }
    for (const ZipReader::Member& member : members_) {
      if (!member.name.ends_with(kSuffix) || is_archivers_note(member)) continue;
      const std::string stem = member.name.substr(0, member.name.size() - kSuffix.size());
      const auto taken = arrays_.find(stem);
      arrays_[taken != arrays_.end() && taken->second->name == stem && !stem.ends_with(kSuffix) ? member.name : stem] =
          &member;
    }
    if (arrays_.empty() && !members_.empty()) throw FileError("it is a ZIP archive, but holds no .npy file");
  }

  std::vector<std::string> names() const override {
    std::vector<std::string> names;
    names.reserve(arrays_.size());
    for (const auto& entry : arrays_) names.push_back(entry.first);
    return names;
  }

  void check_size(const std::vector<std::string>& names) const override {
    const std::uint64_t limit = file_.options().max_inflated_bytes;
    std::uint64_t total = 0;
    for (const std::string& name : names) total += std::min(arrays_.at(name)->bytes, ~total);
    if (total > std::max(limit, file_.size())) {
      fail<FileError>("it inflates to {} bytes, but 'max_inflated_bytes' is {}", total, limit);
    }
  }

  ArrayInfo describe(const std::string& name) override {
    ArrayInfo info;
    zip_.peek(*arrays_.at(name), [&](ByteSource& source) { info = describe_npy(source); });
    return info;
  }

  NDArray read(const std::string& name) override {
    NDArray array;
    zip_.read(*arrays_.at(name), [&](ByteSource& source) { array = read_npy(source); });
    return array;
  }

  void write_updated(AtomicFile& output, const NamedArrays& arrays, const SaveNpzOptions& options) override {
    std::set<std::string> replaced;
    for (const auto& entry : arrays) {
      const auto old = arrays_.find(entry.first);
      if (old != arrays_.end()) replaced.insert(old->second->name);
      replaced.insert(entry.first + std::string(kSuffix));
    }
    ZipWriter zip(output, options.compressed);
    for (const ZipReader::Member& member : members_) {
      if (!replaced.contains(member.name)) zip.copy(zip_, member);
    }
    add_arrays(zip, arrays);
    zip.finish();
  }

 private:
  static bool is_archivers_note(const ZipReader::Member& member) { return member.name.starts_with("__MACOSX/"); }

  /// Some writers give their members no suffix, so the first bytes decide.
  bool is_array(const ZipReader::Member& member) {
    if (is_archivers_note(member) || member.bytes < kNpyMagic.size()) return false;
    if (!member.can_be_unpacked) return member.name.find('.') == std::string::npos;  // reading it then says why
    std::string start;
    zip_.peek(member, [&](ByteSource& source) { start = source.read_text(kNpyMagic.size(), "the signature"); });
    return start == kNpyMagic;
  }

  InputFile& file_;
  ZipReader zip_;
  std::vector<ZipReader::Member> members_;
  std::map<std::string, const ZipReader::Member*> arrays_;
};

}  // namespace

std::unique_ptr<FormatReader> detail::npz_reader(InputFile& file) { return std::make_unique<NpzReader>(file); }

void detail::write_npz(AtomicFile& file, const NamedArrays& arrays, const SaveNpzOptions& options) {
  ZipWriter zip(file, options.compressed);
  add_arrays(zip, arrays);
  zip.finish();
}

NamedArrays load_npz(const std::filesystem::path& path, const LoadOptions& options) {
  return ArrayFile(path, options, Format::npz).load(options.names);
}

void save_npz(const std::filesystem::path& path, const NamedArrays& arrays, const SaveNpzOptions& options) {
  AtomicFile file(path);
  write_npz(file, arrays, options);
  file.commit();
}

}  // namespace ndops
