#pragma once

#include <ndops/api.h>

#include <concepts>
#include <cstdint>
#include <optional>

namespace NDOPS_API ndops {

/// Python's `start:stop:step`: `Range{1, 5}`, `Range{.stop = -1}`, `Range{.step = -1}`.
struct Range {
  std::optional<std::int64_t> start{};
  std::optional<std::int64_t> stop{};
  std::int64_t step = 1;
};

/// One subscript of `NDArray::slice`: a position, a Range, `all`, `ellipsis` or `new_axis`.
struct Index {
  enum class Kind : std::uint8_t { position, range, ellipsis, new_axis };

  template <std::integral T>
  constexpr Index(T position) : kind(Kind::position), range{.start = static_cast<std::int64_t>(position)} {}
  constexpr Index(Range positions) : kind(Kind::range), range(positions) {}
  constexpr explicit Index(Kind marker) : kind(marker) {}

  Kind kind;
  Range range;
};

inline constexpr Range all{};
inline constexpr Index ellipsis(Index::Kind::ellipsis);
inline constexpr Index new_axis(Index::Kind::new_axis);

}  // namespace NDOPS_API ndops
