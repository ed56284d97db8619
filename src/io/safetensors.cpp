// safetensors: the length of a JSON header, the header, and the arrays' bytes one after another.
#include <algorithm>
#include <array>

#include "src/io/array_file.hpp"
#include "src/io/elements.hpp"
#include "src/io/input_file.hpp"
#include "src/io/safetensors_header.hpp"

namespace ndops {
namespace {

using namespace detail;

constexpr std::uint64_t kMaxJsonBytes = 100'000'000;  // the format's own limit

struct Contents {
  SafetensorsHeader header;
  std::uint64_t data_offset;
};

Contents read_contents(InputFile& file) {
  ByteSource source(file.size(), std::bind_front(&InputFile::read_at, &file));
  std::uint64_t length = 0;
  std::ranges::copy(source.read_text(sizeof length, "the header's length"), reinterpret_cast<char*>(&length));
  if (length > kMaxJsonBytes) fail<FileError>("it is not a safetensors file: its header claims {} bytes", length);
  const std::string header = source.read_text(length, "the header");
  return {parse_safetensors_header(header, source.left()), sizeof length + length};
}

ArrayInfo info_of(const SafetensorsHeader::Entry& entry) {
  const DTypeTraits* known = std::ranges::find(kDTypeTraits, entry.dtype, &DTypeTraits::safetensors);
  if (known == std::end(kDTypeTraits) || entry.dtype.empty())
    fail<FileError>("its dtype '{}' is not one that ndops supports", entry.dtype);
  const ArrayInfo info{known->dtype, ShapeInfo(entry.shape)};
  const auto bytes = static_cast<std::uint64_t>(info.size() * known->bytes);
  if (bytes != entry.end - entry.begin) {
    fail<FileError>("{} {} needs {} bytes, but it has {}", info.dtype, info.shape(), bytes, entry.end - entry.begin);
  }
  return info;
}

/// An array that is about to be written.
struct Member {
  std::string name;
  /// Its offsets count only for their distance.
  SafetensorsHeader::Entry entry;
  std::function<void(AtomicFile&)> write_elements;

  std::uint64_t bytes() const { return entry.end - entry.begin; }
  /// The format's codes give the bits of an element after their letters: F32, BF16, F8_E4M3.
  int alignment() const {
    const auto has = [&](const char* bits) { return entry.dtype.ends_with(bits); };
    return has("64") ? 8 : has("32") ? 4 : has("16") ? 2 : 1;
  }
};

std::vector<Member> members_of(const NamedArrays& arrays) {
  std::vector<Member> members;
  for (const auto& entry : arrays) {
    const NDArray& array = entry.second;
    if (traits_of(array.dtype()).safetensors.empty()) {
      fail<DTypeError>("cannot save '{}' as safetensors, which has no {}; use .npz", entry.first, array.dtype());
    }
    const auto bytes = static_cast<std::uint64_t>(array.size() * size_of(array.dtype()));
    members.push_back(
        {entry.first,
         {std::string(traits_of(array.dtype()).safetensors), {array.shape().begin(), array.shape().end()}, 0, bytes},
         [&array](AtomicFile& file) { with_dense_bytes(array, Order::C, [&](auto data) { file.write(data); }); }});
  }
  return members;
}

// The widest go first, after a padded header, so that every array is aligned for readers that map the file.
void write_members(AtomicFile& file, std::vector<Member> members, const Metadata& metadata) {
  std::ranges::stable_sort(members, std::greater(), &Member::alignment);
  SafetensorsHeader header{{}, metadata};
  std::uint64_t offset = 0;
  for (const Member& member : members) {
    header.entries[member.name] = {member.entry.dtype, member.entry.shape, offset, offset + member.bytes()};
    offset += member.bytes();
  }
  std::string json = format_safetensors_header(header);
  json.append(-json.size() % 8, ' ');
  if (json.size() > kMaxJsonBytes) {
    fail<ArgumentError>("names and metadata must take at most {} bytes, got {}", kMaxJsonBytes, json.size());
  }

  file.write(std::bit_cast<std::array<std::byte, 8>>(std::uint64_t{json.size()}));
  file.write(std::as_bytes(std::span(json)));
  for (const Member& member : members) member.write_elements(file);
}

class SafetensorsReader final : public FormatReader {
 public:
  explicit SafetensorsReader(InputFile& file) : file_(file), contents_(read_contents(file)) {}

  std::vector<std::string> names() const override {
    std::vector<std::string> names;
    names.reserve(contents_.header.entries.size());
    for (const auto& entry : contents_.header.entries) names.push_back(entry.first);
    return names;
  }

  ArrayInfo describe(const std::string& name) override { return info_of(contents_.header.entries.at(name)); }

  NDArray read(const std::string& name) override {
    const SafetensorsHeader::Entry& entry = contents_.header.entries.at(name);
    const ArrayInfo info = info_of(entry);
    return source_of(entry).read_array(info.dtype, info.shape());
  }

  void write_updated(AtomicFile& output, const NamedArrays& arrays, const SaveNpzOptions& /*options*/) override {
    std::vector<Member> members = members_of(arrays);
    for (const auto& kept : contents_.header.entries) {
      if (arrays.contains(kept.first)) continue;
      members.push_back({kept.first, kept.second, [this, &kept](AtomicFile& file) { copy(kept.second, file); }});
    }
    write_members(output, std::move(members), contents_.header.metadata);
  }

 private:
  ByteSource source_of(const SafetensorsHeader::Entry& entry) {
    return {entry.end - entry.begin, [this, start = contents_.data_offset + entry.begin](
                                         std::uint64_t at, auto target) { file_.read_at(start + at, target); }};
  }

  void copy(const SafetensorsHeader::Entry& entry, AtomicFile& output) {
    for (ByteSource source = source_of(entry); source.left() > 0;) {
      const std::string block = source.read_text(std::min<std::uint64_t>(source.left(), 1 << 20), "an array");
      output.write(std::as_bytes(std::span(block)));
    }
  }

  InputFile& file_;
  Contents contents_;
};

}  // namespace

std::unique_ptr<FormatReader> detail::safetensors_reader(InputFile& file) {
  return std::make_unique<SafetensorsReader>(file);
}

void detail::write_safetensors(AtomicFile& file, const NamedArrays& arrays, const SaveSafetensorsOptions& options) {
  write_members(file, members_of(arrays), options.metadata);
}

NamedArrays load_safetensors(const std::filesystem::path& path, const LoadOptions& options) {
  return ArrayFile(path, options, Format::safetensors).load(options.names);
}

Metadata load_safetensors_metadata(const std::filesystem::path& path) {
  return concerning(text("cannot load '{}'", path.string()), [&] {
    InputFile file(path, {});
    return read_contents(file).header.metadata;
  });
}

void save_safetensors(const std::filesystem::path& path, const NamedArrays& arrays,
                      const SaveSafetensorsOptions& options) {
  AtomicFile file(path);
  write_safetensors(file, arrays, options);
  file.commit();
}

}  // namespace ndops
