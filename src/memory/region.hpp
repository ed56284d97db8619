#pragma once

#include <functional>
#include <memory>
#include <ndops/ndarray.hpp>

#include "src/memory/range_set.hpp"

namespace ndops::detail {

/// The bytes of a buffer that a view's elements take up.
class Region {
 public:
  Region() = default;
  explicit Region(ByteRange range) : range_(range), bytes_(range.size()) {}
  /// It may refer to the array's layout. Store only what `kept` returns.
  explicit Region(const NDArray& array) {
    const auto width = static_cast<std::size_t>(size_of(array.dtype()));
    bytes_ = array.size() * width;
    range_ = {array.offset() * width, array.offset() * width + bytes_};
    if (array.shape_info().ews() != 1 && bytes_ > 0) place_strided(array.shape_info(), width);
  }
  Region kept() const;

  /// From the lowest element to the highest.
  ByteRange range() const { return range_; }
  /// How many of those bytes are elements.
  std::size_t bytes() const { return bytes_; }
  /// Whether they all are.
  bool is_dense() const { return layout_ == nullptr; }

  /// Whether they share an element. This is exact, so interleaved views do not.
  bool overlaps(const Region& other) const;
  /// True only if it has all of `other`'s elements. It may be false for two different strided views even then.
  bool covers(const Region& other) const;

  /// Visits its runs of adjacent elements.
  void for_each_run(const std::function<void(ByteRange)>& visit) const;

 private:
  void place_strided(const ShapeInfo& layout, std::size_t width);

  ByteRange range_;
  std::size_t bytes_ = 0;
  /// These three are only for a region that is not dense.
  std::shared_ptr<const ShapeInfo> layout_;
  std::size_t first_element_ = 0;
  int width_ = 0;
};

}  // namespace ndops::detail
