#include "src/io/safetensors_header.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "src/io/input_file.hpp"
#include "src/io/utf8.hpp"

namespace ndops::detail {
namespace {

using nlohmann::json;

constexpr const char* kMetadataKey = "__metadata__";

std::vector<std::int64_t> counts_in(const json& entry, const char* key) {
  const auto is_count = [](const json& item) {
    return item.is_number_unsigned() && item.get<std::uint64_t>() <= INT64_MAX;
  };
  if (!entry.contains(key) || !entry[key].is_array() || !std::all_of(entry[key].begin(), entry[key].end(), is_count)) {
    fail<FileError>("its '{}' must be a list of integers that are 0 or more", key);
  }
  return entry[key].get<std::vector<std::int64_t>>();
}

SafetensorsHeader::Entry entry_from(const json& entry) {
  if (!entry.contains("dtype") || !entry["dtype"].is_string()) throw FileError("its 'dtype' must be a string");
  const std::vector<std::int64_t> offsets = counts_in(entry, "data_offsets");
  if (offsets.size() != 2 || offsets[0] > offsets[1]) throw FileError("its 'data_offsets' must be a start and an end");
  return {entry["dtype"].get<std::string>(), counts_in(entry, "shape"), static_cast<std::uint64_t>(offsets[0]),
          static_cast<std::uint64_t>(offsets[1])};
}

Metadata metadata_from(const json& given) {
  if (given.is_null()) return {};
  if (!given.is_object() || !std::all_of(given.begin(), given.end(), std::mem_fn(&json::is_string))) {
    fail<FileError>("its '{}' must map names to strings", kMetadataKey);
  }
  return given.get<Metadata>();
}

/// The format forbids gaps and overlaps, so that a small file cannot ask for much memory.
void check_coverage(const SafetensorsHeader& header, std::uint64_t data_bytes) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
  ranges.reserve(header.entries.size());
  for (const auto& [name, entry] : header.entries) ranges.emplace_back(entry.begin, entry.end);
  std::ranges::sort(ranges);
  std::uint64_t covered = 0;
  for (const auto& [begin, end] : ranges) {
    if (begin != covered) fail<FileError>("its arrays overlap or leave a gap, at byte {} of the data", covered);
    covered = end;
  }
  if (covered > data_bytes) fail<FileError>("it is cut short: its arrays need {} bytes, got {}", covered, data_bytes);
  if (covered < data_bytes) fail<FileError>("it has {} bytes that belong to no array", data_bytes - covered);
}

}  // namespace

SafetensorsHeader parse_safetensors_header(std::string_view header, std::uint64_t data_bytes) {
  const json root = json::parse(header, nullptr, /*allow_exceptions=*/false);
  if (!root.is_object()) throw FileError("its header is damaged: it must be a JSON object");
  SafetensorsHeader result;
  for (const auto& item : root.items()) {
    if (item.key() == kMetadataKey) result.metadata = metadata_from(item.value());
    else result.entries[item.key()] = concerning_array(item.key(), [&] { return entry_from(item.value()); });
  }
  check_coverage(result, data_bytes);
  return result;
}

std::string format_safetensors_header(const SafetensorsHeader& header) {
  json root = json::object();
  for (const auto& [key, value] : header.metadata) {
    check_utf8(key, "a key of 'metadata'");
    check_utf8(value, "a value of 'metadata'");
    root[kMetadataKey][key] = value;
  }
  for (const auto& [name, entry] : header.entries) {
    check_utf8(name, "an array's name");
    if (name == kMetadataKey) fail<ArgumentError>("an array in a safetensors file cannot be named '{}'", name);
    root[name] = {{"dtype", entry.dtype}, {"shape", entry.shape}, {"data_offsets", {entry.begin, entry.end}}};
  }
  return root.dump();
}

void check_utf8(const std::string& given, const char* what) try {
  json(given).dump();
} catch (const json::type_error&) {
  fail<ArgumentError>("{} must be UTF-8, got {:.100?}", what, given);
}

}  // namespace ndops::detail
