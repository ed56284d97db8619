#include "shape/suggest.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include "shape/fail.hpp"

namespace ndops::detail {
namespace {

/// The optimal string alignment distance, ignoring case: Levenshtein's, with a swap of neighbours as one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) == std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<std::size_t> row(b.size() + 1), above(row), two_above(row);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j - 1] + (same(i, j) ? 0 : 1), above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string_view nearest(std::string_view given, std::span<const std::string_view> known) {
  return std::ranges::min(known, {},
                          [&](std::string_view name) { return std::pair(edit_distance(given, name), name); });
}

std::string did_you_mean(std::string_view given, std::span<const std::string_view> known) {
  if (known.empty()) return {};
  const std::string_view best = nearest(given, known);
  const bool is_near = edit_distance(given, best) <= std::max<std::size_t>(2, given.size() / 3);
  return is_near ? text("; did you mean '{}'?", best) : "";
}

}  // namespace ndops::detail
