#include "src/memory/region.hpp"

#include "shape/overlap.hpp"
#include "src/memory/strided_runs.hpp"

namespace ndops::detail {
namespace {

/// How many elements in a row the layout reaches, by taking its axes in the order of their strides.
std::int64_t adjacent_elements(const ShapeInfo& layout) {
  std::int64_t reached = 1;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.extent(axis) == 1 || std::abs(layout.stride(axis)) != reached) continue;
    reached *= layout.extent(axis);
    axis = -1;
  }
  return reached;
}

}  // namespace

void Region::place_strided(const ShapeInfo& layout, std::size_t width) {
  const auto [lowest, highest] = reach_of(layout);
  first_element_ = range_.begin;
  range_ = {first_element_ + lowest * width, first_element_ + (highest + 1) * width};
  bytes_ = range_.size();
  if (adjacent_elements(layout) == highest - lowest + 1) return;

  std::size_t distinct = 1;
  for (int axis = 0; axis < layout.rank(); ++axis) distinct *= layout.stride(axis) == 0 ? 1 : layout.extent(axis);
  bytes_ = std::min(distinct, range_.size() / width) * width;
  layout_ = {std::shared_ptr<void>(), &layout};
  width_ = static_cast<int>(width);
}

Region Region::kept() const {
  Region copy = *this;
  if (layout_ && layout_.use_count() == 0) copy.layout_ = std::make_shared<ShapeInfo>(*layout_);
  return copy;
}

bool Region::overlaps(const Region& other) const {
  if (!range_.intersects(other.range_)) return false;
  if (is_dense() && other.is_dense()) return true;
  if (is_dense()) return other.overlaps(*this);
  const Footprint own{*layout_, static_cast<std::int64_t>(first_element_), width_};
  if (!other.is_dense()) {
    return overlap(own, {*other.layout_, static_cast<std::int64_t>(other.first_element_), other.width_});
  }
  // A view of a complex array's parts need not hold whole elements of that array.
  const int width = other.bytes_ % width_ == 0 ? width_ : 1;
  const ShapeInfo elements({static_cast<std::int64_t>(other.bytes_ / width)});
  return overlap(own, {elements, static_cast<std::int64_t>(other.range_.begin), width});
}

bool Region::covers(const Region& other) const {
  if (is_dense()) return range_.contains(other.range_);
  return !other.is_dense() && first_element_ == other.first_element_ && width_ == other.width_ &&
         *layout_ == *other.layout_;
}

void Region::for_each_run(const std::function<void(ByteRange)>& visit) const {
  if (is_dense()) visit(range_);
  else StridedRuns(*layout_, first_element_, width_).for_each(visit);
}

}  // namespace ndops::detail
