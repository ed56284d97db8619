#pragma once

#include <ndops/strict.hpp>
#include <optional>

namespace NDOPS_API ndops {

/// Python's `start:stop:step`: `Range{1, 5}`, `Range{.stop = -1}`, `Range{.step = -1}`.
struct Range {
  /// A position, or none for the end of the axis.
  struct Bound : std::optional<std::int64_t> {
    constexpr Bound() = default;
    constexpr Bound(std::nullopt_t /*end*/) {}
    constexpr Bound(optional position) : optional(position) {}
    constexpr Bound(Integer auto position) : optional(detail::signed_position(position)) {}
  };

  Bound start{};
  Bound stop{};
  std::int64_t step = 1;
};

/// One subscript of `NDArray::slice`: a position, a Range, `all`, `ellipsis` or `new_axis`.
struct Index {
  enum class Kind : std::uint8_t { position, range, ellipsis, new_axis };

  /// One position, which drops the axis.
  constexpr Index(Integer auto position) : kind(Kind::position), range{.start = position} {}
  /// A range of positions.
  constexpr Index(Range positions) : kind(Kind::range), range(positions) {}
  /// `ellipsis` or `new_axis`.
  constexpr explicit Index(Kind marker) : kind(marker) {}

  Kind kind;
  Range range;
};

inline constexpr Range all{};
/// NumPy's `...`: all the axes that no other subscript names.
inline constexpr Index ellipsis(Index::Kind::ellipsis);
/// NumPy's `None`: a new axis of extent 1.
inline constexpr Index new_axis(Index::Kind::new_axis);

}  // namespace NDOPS_API ndops
