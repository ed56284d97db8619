// .npz: a ZIP archive of .npy files.
#include "src/io/npy.hpp"
#include "src/io/utf8.hpp"
#include "src/io/writers.hpp"
#include "src/io/zip.hpp"

namespace ndops {
namespace {

using namespace detail;

constexpr std::string_view kSuffix = ".npy";

NamedArrays read_npz(InputFile& file, const LoadOptions& options) {
  ZipReader zip(file);
  std::map<std::string, ZipReader::Member> members;
  for (const ZipReader::Member& member : zip.members()) {
    // Archivers add folders and notes of their own. Of two members with one name the later counts, as in NumPy.
    if (!member.name.ends_with(kSuffix) || member.name.starts_with("__MACOSX/")) continue;
    members.insert_or_assign(member.name.substr(0, member.name.size() - kSuffix.size()), member);
  }
  if (members.empty() && !zip.members().empty()) throw FileError("it is a ZIP archive, but holds no .npy file");
  keep_chosen(members, options);

  std::uint64_t total = 0;
  for (const auto& [name, member] : members) total += std::min(member.bytes, ~total);
  if (total > std::max(options.max_inflated_bytes, file.size())) {
    fail<FileError>("it inflates to {} bytes, but 'max_inflated_bytes' is {}", total, options.max_inflated_bytes);
  }

  NamedArrays arrays;
  for (const auto& entry : members) {
    concerning_array(entry.first, [&] {
      zip.read(entry.second, [&](ByteSource& source) { arrays.emplace(entry.first, read_npy(source)); });
    });
  }
  return arrays;
}

}  // namespace

void detail::write_npz(AtomicFile& file, const NamedArrays& arrays, const SaveNpzOptions& options) {
  ZipWriter zip(file, options.compressed);
  for (const auto& entry : arrays) {
    const std::string& name = entry.first;
    check_utf8(name, "an array's name");
    if (name.find('\0') != std::string::npos || name.starts_with('/') || name.starts_with("__MACOSX/") ||
        name.size() > UINT16_MAX - kSuffix.size()) {
      fail<ArgumentError>("an array's name in a .npz must be a relative path, got {:.100?}", name);
    }
    with_npy_bytes(entry.second, [&](auto header, auto data) { zip.add(name + std::string(kSuffix), header, data); });
  }
  zip.finish();
}

NamedArrays load_npz(const std::filesystem::path& path, const LoadOptions& options) {
  return load_file(path, options, [&](InputFile& file) { return read_npz(file, options); });
}

void save_npz(const std::filesystem::path& path, const NamedArrays& arrays, const SaveNpzOptions& options) {
  AtomicFile file(path);
  write_npz(file, arrays, options);
  file.commit();
}

}  // namespace ndops
