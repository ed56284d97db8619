#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <vector>

namespace ndops::detail {

/// The bytes of a buffer from `begin` up to `end`.
struct ByteRange {
  std::size_t begin = 0, end = 0;

  std::size_t size() const { return end - begin; }
  bool intersects(ByteRange other) const { return std::max(begin, other.begin) < std::min(end, other.end); }
  bool contains(ByteRange other) const { return begin <= other.begin && other.end <= end; }
  /// The least range that contains both.
  ByteRange hull(ByteRange other) const { return {std::min(begin, other.begin), std::max(end, other.end)}; }
};

/// A set of bytes, held as disjoint ranges.
class RangeSet {
 public:
  void insert(ByteRange range);
  void erase(ByteRange range);

  bool intersects(ByteRange range) const { return !ends_.empty() && intersects_any(range); }
  /// The parts of the set that lie in `range`, in order.
  std::vector<ByteRange> within(ByteRange range) const;
  std::size_t bytes_within(ByteRange range) const;

 private:
  using Ends = std::map<std::size_t, std::size_t>;

  bool intersects_any(ByteRange range) const;
  Ends::const_iterator first_ending_after(std::size_t byte) const;

  /// Each range's end, by its beginning.
  Ends ends_;
};

}  // namespace ndops::detail
