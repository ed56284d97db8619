#include "src/memory/range_set.hpp"

namespace ndops::detail {

RangeSet::Ends::const_iterator RangeSet::first_ending_after(std::size_t byte) const {
  const auto next = ends_.upper_bound(byte);
  return next != ends_.begin() && std::prev(next)->second > byte ? std::prev(next) : next;
}

void RangeSet::insert(ByteRange range) {
  if (range.size() == 0) return;
  auto each = first_ending_after(range.begin == 0 ? 0 : range.begin - 1);
  if (each != ends_.end() && ByteRange{each->first, each->second}.contains(range)) return;
  for (; each != ends_.end() && each->first <= range.end; each = ends_.erase(each)) {
    range = range.hull({each->first, each->second});
  }
  ends_.emplace_hint(each, range.begin, range.end);
}

void RangeSet::erase(ByteRange range) {
  if (range.size() == 0) return;
  for (auto each = first_ending_after(range.begin); each != ends_.end() && each->first < range.end;) {
    const auto [begin, end] = *each;
    each = ends_.erase(each);
    if (begin < range.begin) ends_.emplace(begin, range.begin);
    if (end > range.end) ends_.emplace(range.end, end);
  }
}

bool RangeSet::intersects_any(ByteRange range) const {
  const auto first = first_ending_after(range.begin);
  return first != ends_.end() && range.intersects({first->first, first->second});
}

std::vector<ByteRange> RangeSet::within(ByteRange range) const {
  std::vector<ByteRange> parts;
  for (auto each = first_ending_after(range.begin); each != ends_.end() && each->first < range.end; ++each) {
    parts.push_back({std::max(each->first, range.begin), std::min(each->second, range.end)});
  }
  return parts;
}

std::size_t RangeSet::bytes_within(ByteRange range) const {
  std::size_t bytes = 0;
  for (const ByteRange part : within(range)) bytes += part.size();
  return bytes;
}

}  // namespace ndops::detail
