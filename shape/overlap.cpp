#include "shape/overlap.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

#include "shape/loop.hpp"

namespace ndops::detail {
namespace {

/// Both questions come down to this one: can sum(step * count), with each count from 0 to its `most`, hit a target?
class BoundedSum {
 public:
  void add(std::int64_t step, std::int64_t most) {
    if (step == 0 || most == 0) return;
    const auto same = std::ranges::find(terms_, step, &Term::step);
    if (same != terms_.end()) same->most += most;
    else terms_.push_back({step, most});
  }

  bool may_reach(std::int64_t target) {
    std::ranges::sort(terms_, std::greater(), &Term::step);
    Term later{};
    // NOLINTNEXTLINE(modernize-loop-convert): clang cannot compile g++ 12's views
    for (auto term = terms_.rbegin(); term != terms_.rend(); ++term) {
      term->span = later.span + term->step * term->most;
      term->divisor = std::gcd(later.divisor, term->step);
      later = *term;
    }
    return search(0, target);
  }

 private:
  struct Term {
    std::int64_t step = 0, most = 0;
    std::int64_t span = 0, divisor = 0;  // of this term with all the later ones
  };

  bool search(std::size_t i, std::int64_t target) {
    if (i == terms_.size()) return target == 0;
    const Term& term = terms_[i];
    if (target < 0 || target > term.span || target % term.divisor != 0) return false;
    const std::int64_t later_span = term.span - term.step * term.most;
    for (std::int64_t count = std::min(term.most, target / term.step); count >= 0; --count) {
      const std::int64_t rest = target - count * term.step;
      if (rest > later_span) break;
      if (--budget_ < 0 || search(i + 1, rest)) return true;
    }
    return false;
  }

  std::vector<Term> terms_;
  int budget_ = 1 << 20;
};

/// The bytes that an array may take up, as addresses or as their remainders by a period.
struct Span {
  std::int64_t begin, end;
  const Footprint* array;
};

/// An axis whose stride is a multiple of `period` does not widen the span. A period of 0 stands for none.
Span span_of(const Footprint& array, std::int64_t origin, std::int64_t period) {
  std::int64_t begin = array.address + reach_of(array.layout).lowest * array.element_size - origin;
  std::int64_t length = array.element_size;
  for (int axis = 0; axis < array.layout.rank(); ++axis) {
    const std::int64_t step = std::abs(array.layout.stride(axis)) * array.element_size;
    if (period == 0 || step % period != 0) length += step * (array.layout.extent(axis) - 1);
  }
  if (period == 0) return {begin, begin + length, &array};
  begin %= period;
  return begin + length <= period ? Span{begin, begin + length, &array} : Span{0, period, &array};
}

/// A sweep splits the group wherever its spans leave a gap: first by address, and then by the remainder of each stride
/// in turn, which tells apart the columns of a matrix. Only what stays together is compared pair by pair.
std::optional<std::pair<const Footprint*, const Footprint*>> overlap_within(std::span<Span> group, const Dims& periods,
                                                                            int level) {
  if (group.size() <= 2 || level == periods.size()) {
    for (std::size_t i = 0; i < group.size(); ++i) {
      for (const Span& earlier : group.first(i)) {
        if (overlap(*earlier.array, *group[i].array)) return std::minmax(earlier.array, group[i].array);
      }
    }
    return std::nullopt;
  }
  std::int64_t origin = INT64_MAX;
  for (const Span& span : group) origin = std::min(origin, span_of(*span.array, 0, 0).begin);
  for (Span& span : group) span = span_of(*span.array, origin, periods[level]);
  std::ranges::sort(group, {}, &Span::begin);
  while (!group.empty()) {
    std::size_t count = 1;
    for (std::int64_t end = group[0].end; count < group.size() && group[count].begin < end; ++count) {
      end = std::max(end, group[count].end);
    }
    const std::span<Span> touching = group.first(count);
    if (const auto found = overlap_within(touching, periods, level + 1)) return found;
    group = group.subspan(count);
  }
  return std::nullopt;
}

}  // namespace

Reach reach_of(const ShapeInfo& layout) {
  Reach reach;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    const std::int64_t last = (layout.extent(axis) - 1) * layout.stride(axis);
    (last < 0 ? reach.lowest : reach.highest) += last;
  }
  return reach;
}

bool coincide(const Footprint& a, const Footprint& b) {
  if (a.address != b.address || a.element_size != b.element_size || a.layout.shape() != b.layout.shape()) return false;
  for (int axis = 0; axis < a.layout.rank(); ++axis) {
    if (a.layout.extent(axis) > 1 && a.layout.stride(axis) != b.layout.stride(axis)) return false;
  }
  return true;
}

bool overlap(const Footprint& a, const Footprint& b) {
  if (a.layout.size() == 0 || b.layout.size() == 0) return false;
  // Steps up from a's first byte and down from b's last byte must together close the gap between the two.
  BoundedSum sum;
  for (const Footprint* array : {&a, &b}) {
    for (const LoopAxis<1>& axis : loop_over(array->layout).in_memory_order(0)) {
      sum.add(std::abs(axis.strides[0]) * array->element_size, axis.extent - 1);
    }
    sum.add(1, array->element_size - 1);
  }
  const std::int64_t first_of_a = a.address + reach_of(a.layout).lowest * a.element_size;
  const std::int64_t last_of_b = b.address + (reach_of(b.layout).highest + 1) * b.element_size - 1;
  return sum.may_reach(last_of_b - first_of_a);
}

std::optional<std::pair<std::size_t, std::size_t>> find_overlap(std::span<const Footprint> arrays) {
  std::vector<Span> group;
  for (const Footprint& array : arrays) {
    if (array.layout.size() > 0) group.push_back({0, 0, &array});
  }
  if (group.empty()) return std::nullopt;
  const Footprint& first = *group[0].array;
  Dims strides = first.layout.strides(), periods{0};
  std::ranges::sort(strides, std::greater(), [](std::int64_t stride) { return std::abs(stride); });
  for (int i = 0; i < std::min(strides.size(), kMaxRank - 1); ++i)
    periods.push_back(std::abs(strides[i]) * first.element_size);
  const auto found = overlap_within(group, periods, 0);
  if (!found) return std::nullopt;
  return std::pair(found->first - arrays.data(), found->second - arrays.data());
}

bool overlaps_itself(const ShapeInfo& layout) {
  if (layout.ews() != 0) return false;
  // Two elements meet if some steps along one axis are undone by steps, either way, along the faster ones.
  BoundedSum faster;
  std::int64_t faster_span = 0;
  for (const LoopAxis<1>& axis : loop_over(layout).in_memory_order(0)) {
    const std::int64_t step = std::abs(axis.strides[0]);
    if (step == 0) return true;
    if (step <= faster_span) {
      BoundedSum sum = faster;
      sum.add(step, axis.extent - 2);
      if (sum.may_reach(faster_span - step)) return true;
    }
    faster.add(step, 2 * (axis.extent - 1));
    faster_span += step * (axis.extent - 1);
  }
  return false;
}

}  // namespace ndops::detail
