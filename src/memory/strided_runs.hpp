#pragma once

#include "shape/loop.hpp"
#include "src/memory/range_set.hpp"

namespace ndops::detail {

/// A view as runs of adjacent elements, in C order.
class StridedRuns {
 public:
  /// The view's first element is at byte `first` of its buffer, and each takes `width` bytes.
  StridedRuns(const ShapeInfo& layout, std::size_t first, std::size_t width)
      : starts_(loop_over(layout).merged()), first_(first), width_(width) {
    if (starts_.rank() > 0 && starts_[0].strides[0] == 1) length_ = starts_.take(0).extent;
  }

  std::int64_t count() const { return starts_.size(); }

  template <class Visit>
  void for_each(const Visit& visit) const {
    starts_.for_each([&](const Offsets<1>& offset) {
      const std::size_t begin = first_ + offset[0] * width_;
      visit(ByteRange{begin, begin + length_ * width_});
    });
  }

 private:
  Loop<1> starts_;
  std::size_t first_, width_, length_ = 1;
};

}  // namespace ndops::detail
