// The JSON that opens a safetensors file.
#pragma once

#include <ndops/io.hpp>

namespace ndops::detail {

struct SafetensorsHeader {
  struct Entry {
    /// As the file has them, so that one array that ndops cannot hold does not spoil the others.
    std::string dtype;
    std::vector<std::int64_t> shape;
    /// Counted from the end of the header.
    std::uint64_t begin = 0, end = 0;
  };

  std::map<std::string, Entry> entries;
  Metadata metadata;
};

/// Throws FileError unless the entries cover `data_bytes` exactly.
SafetensorsHeader parse_safetensors_header(std::string_view header, std::uint64_t data_bytes);
std::string format_safetensors_header(const SafetensorsHeader& header);

}  // namespace ndops::detail
