#include "src/io/safetensors_header.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>

#include "src/io/input_file.hpp"
#include "src/io/utf8.hpp"

namespace ndops::detail {
namespace {

using nlohmann::json;

constexpr const char* kMetadataKey = "__metadata__";

/// Checks the header as the JSON parser meets each part, and keeps nothing else. So a damaged header is refused at its
/// first fault, and no header takes more memory than its arrays' names and shapes do.
///
///   depth 1           2                 3
///   {  "name": {  "shape": [  2, 3 ], ... },  "__metadata__": {  "key": "value" } }
class JsonParser final : public nlohmann::json_sax<json> {
 public:
  /// A field that ndops does not know may hold nested values, which are passed over.
  static constexpr int kMaxDepth = 16;
  /// NumPy's limit. An array with more axes than ndops can hold does not spoil the others.
  static constexpr std::size_t kMaxAxes = 64;

  SafetensorsHeader header;

  bool null() override { return (depth_ == 1 && in_metadata()) || other_value(); }
  bool boolean(bool /*value*/) override { return other_value(); }
  bool number_integer(number_integer_t /*value*/) override { return other_value(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return other_value(); }
  bool binary(binary_t& /*value*/) override { return other_value(); }

  bool number_unsigned(number_unsigned_t value) override {
    std::optional<Counts>* list = depth_ == 3 ? current_list() : nullptr;
    if (list == nullptr || !*list || value > INT64_MAX) return other_value();
    if ((*list)->size() == kMaxAxes) refuse_entry(text("its '{}' must have at most {} entries", field_, kMaxAxes));
    (*list)->push_back(static_cast<std::int64_t>(value));
    return true;
  }

  bool string(string_t& value) override {
    if (depth_ == 2 && in_metadata()) header.metadata[field_] = std::move(value);
    else if (depth_ == 2 && field_ == "dtype") dtype_ = std::move(value);
    else other_value();
    return true;
  }

  bool key(string_t& value) override {
    if (depth_ <= 2) (depth_ == 1 ? name_ : field_) = std::move(value);
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    if (depth_ > 1) other_value();
    return descend();
  }
  bool end_object() override {
    if (--depth_ == 1 && !in_metadata()) finish_entry();
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    if (std::optional<Counts>* list = depth_ == 2 ? current_list() : nullptr) list->emplace();
    else other_value();
    return descend();
  }
  bool end_array() override {
    --depth_;
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/, const json::exception& /*error*/) override {
    fail<FileError>("its header is damaged: it must be a JSON object, and stops being one at byte {}", position);
  }

 private:
  using Counts = std::vector<std::int64_t>;

  bool in_metadata() const { return name_ == kMetadataKey; }

  std::optional<Counts>* current_list() {
    if (in_metadata()) return nullptr;
    return field_ == "shape" ? &shape_ : field_ == "data_offsets" ? &offsets_ : nullptr;
  }

  bool descend() {
    if (++depth_ > kMaxDepth) fail<FileError>("its header must nest at most {} deep", kMaxDepth);
    return true;
  }

  [[noreturn]] void refuse_entry(std::string_view problem) const {
    fail<FileError>("array '{:.200}': {}", name_, problem);
  }
  [[noreturn]] void refuse_list(std::string_view field) const {
    refuse_entry(text("its '{}' must be a list of integers that are 0 or more", field));
  }

  /// Throws, unless the value is part of a field that ndops does not know.
  bool other_value() {
    if (depth_ == 0) throw FileError("its header is damaged: it must be a JSON object");
    if (in_metadata()) fail<FileError>("its '{}' must map names to strings", kMetadataKey);
    if (depth_ == 1 || field_ == "dtype") refuse_entry("its 'dtype' must be a string");
    if (current_list() != nullptr) refuse_list(field_);
    return true;
  }

  void finish_entry() {
    if (!dtype_) refuse_entry("its 'dtype' must be a string");
    if (!offsets_) refuse_list("data_offsets");
    if (!shape_) refuse_list("shape");
    const Counts& offsets = *offsets_;
    if (offsets.size() != 2 || offsets[0] > offsets[1]) refuse_entry("its 'data_offsets' must be a start and an end");
    header.entries[name_] = {*dtype_, *shape_, static_cast<std::uint64_t>(offsets[0]),
                             static_cast<std::uint64_t>(offsets[1])};
    dtype_.reset();
    shape_.reset();
    offsets_.reset();
  }

  int depth_ = 0;
  /// The latest keys at depths 1 and 2.
  std::string name_, field_;
  std::optional<std::string> dtype_;
  std::optional<Counts> shape_, offsets_;
};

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
  JsonParser parser;
  json::sax_parse(header, &parser);
  check_coverage(parser.header, data_bytes);
  return std::move(parser.header);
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
