// safetensors: the length of a JSON header, the header, and the arrays' bytes one after another.
#include <algorithm>
#include <array>

#include "src/io/elements.hpp"
#include "src/io/input_file.hpp"
#include "src/io/safetensors_header.hpp"
#include "src/io/writers.hpp"

namespace ndops {
namespace {

using namespace detail;

constexpr std::uint64_t kLongestHeader = 100'000'000;  // the format's own limit

std::string code_of(DType dtype) {
  if (dtype == DType::boolean) return "BOOL";
  const char* kind = dtype == DType::bfloat16 ? "BF" : is_floating(dtype) ? "F" : is_signed_integer(dtype) ? "I" : "U";
  return text("{}{}", kind, 8 * size_of(dtype));
}

struct Contents {
  SafetensorsHeader header;
  std::uint64_t data_offset;
};

Contents read_contents(InputFile& file) {
  ByteSource source(file.size(), std::bind_front(&InputFile::read_at, &file));
  std::uint64_t length = 0;
  std::ranges::copy(source.read_text(sizeof length, "the header's length"), reinterpret_cast<char*>(&length));
  if (length > kLongestHeader) fail<FileError>("it is not a safetensors file: its header claims {} bytes", length);
  const std::string header = source.read_text(length, "the header");
  return {parse_safetensors_header(header, source.left()), sizeof length + length};
}

NDArray read_entry(InputFile& file, std::uint64_t data_offset, const SafetensorsHeader::Entry& entry) {
  const DType* dtype = std::ranges::find(kDTypes, entry.dtype, code_of);
  if (dtype == std::end(kDTypes)) fail<FileError>("its dtype '{}' is not one that ndops supports", entry.dtype);
  const Shape shape(entry.shape);
  const auto bytes = static_cast<std::uint64_t>(ShapeInfo(shape).size() * size_of(*dtype));
  if (bytes != entry.end - entry.begin) {
    fail<FileError>("{} {} needs {} bytes, but it has {}", *dtype, shape, bytes, entry.end - entry.begin);
  }
  const auto read = [&](std::uint64_t at, auto target) { file.read_at(data_offset + entry.begin + at, target); };
  return ByteSource(bytes, read).read_array(*dtype, shape);
}

}  // namespace

NamedArrays load_safetensors(const std::filesystem::path& path, const LoadOptions& options) {
  return load_file(path, options, [&](InputFile& file) {
    Contents contents = read_contents(file);
    keep_chosen(contents.header.entries, options);
    NamedArrays arrays;
    for (const auto& entry : contents.header.entries) {
      const auto read = [&] { return read_entry(file, contents.data_offset, entry.second); };
      arrays.emplace(entry.first, concerning_array(entry.first, read));
    }
    return arrays;
  });
}

Metadata load_safetensors_metadata(const std::filesystem::path& path) {
  return load_file(path, {}, [](InputFile& file) { return read_contents(file).header.metadata; });
}

void detail::write_safetensors(AtomicFile& file, const NamedArrays& arrays, const SaveSafetensorsOptions& options) {
  // The widest go first, after a padded header, so that every array is aligned for readers that map the file.
  std::vector<const NamedArrays::value_type*> in_order;
  for (const auto& entry : arrays) in_order.push_back(&entry);
  std::ranges::stable_sort(in_order, std::greater(), [](const auto* entry) { return size_of(entry->second.dtype()); });

  SafetensorsHeader header{{}, options.metadata};
  std::uint64_t offset = 0;
  for (const auto* entry : in_order) {
    const auto& [name, array] = *entry;
    const std::uint64_t end = offset + array.size() * size_of(array.dtype());
    header.entries[name] = {code_of(array.dtype()), {array.shape().begin(), array.shape().end()}, offset, end};
    offset = end;
  }
  std::string json = format_safetensors_header(header);
  json.append(-json.size() % 8, ' ');
  if (json.size() > kLongestHeader) {
    fail<ArgumentError>("names and metadata must take at most {} bytes, got {}", kLongestHeader, json.size());
  }

  file.write(std::bit_cast<std::array<std::byte, 8>>(std::uint64_t{json.size()}));
  file.write(std::as_bytes(std::span(json)));
  for (const auto* entry : in_order) with_dense_bytes(entry->second, Order::C, [&](auto bytes) { file.write(bytes); });
}

void save_safetensors(const std::filesystem::path& path, const NamedArrays& arrays,
                      const SaveSafetensorsOptions& options) {
  AtomicFile file(path);
  write_safetensors(file, arrays, options);
  file.commit();
}

}  // namespace ndops
