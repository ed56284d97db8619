#include "src/registry/suggest.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include "shape/fail.hpp"

namespace ndops::detail {
namespace {

/// The Levenshtein distance, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (lower(letter) == lower(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string did_you_mean(std::string_view given, std::span<const std::string_view> known) {
  if (known.empty()) return {};
  const auto rank = [&](std::string_view name) { return std::pair(edit_distance(given, name), name); };
  const auto [distance, nearest] = rank(std::ranges::min(known, {}, rank));
  return distance <= std::max<std::size_t>(2, given.size() / 3) ? text("; did you mean '{}'?", nearest) : "";
}

}  // namespace ndops::detail
