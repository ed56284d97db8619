#pragma once

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <ndops/strict.hpp>
#include <span>
#include <string>
#include <vector>

namespace NDOPS_API ndops {

inline constexpr int kMaxRank = 16;

/// One integer for each axis of an array, stored inline: extents, strides or coordinates.
class Dims {
 public:
  Dims() = default;
  /// From a list of up to kMaxRank values. More throw ShapeError.
  Dims(std::initializer_list<std::int64_t> values) {
    for (const std::int64_t value : values) push_back(value);
  }
  Dims(const std::vector<std::int64_t>& values);
  explicit Dims(std::span<const std::int64_t> values);
  /// `count` copies of one value.
  static Dims filled(int count, std::int64_t value);

  /// The number of entries.
  int size() const { return size_; }
  /// Whether there are none.
  bool empty() const { return size_ == 0; }
  /// The entry for one axis. A negative one counts from the end, and one out of range throws AxisError.
  std::int64_t& operator[](Integer auto axis) { return values_[checked(detail::signed_position(axis))]; }
  std::int64_t operator[](Integer auto axis) const { return values_[checked(detail::signed_position(axis))]; }
  /// The last entry.
  std::int64_t back() const { return (*this)[-1]; }
  /// The entries, as a range.
  std::int64_t* begin() { return values_; }
  std::int64_t* end() { return values_ + size_; }
  const std::int64_t* begin() const { return values_; }
  const std::int64_t* end() const { return values_ + size_; }

  /// Appends an entry. Throws ShapeError past kMaxRank.
  void push_back(std::int64_t value) {
    if (size_ == kMaxRank) throw_too_long();
    values_[size_++] = value;
  }
  /// A copy with one entry replaced. The axis is taken as by a subscript.
  Dims with(std::int64_t axis, std::int64_t value) const;
  /// A copy with one entry removed.
  Dims without(std::int64_t axis) const;

  friend bool operator==(const Dims& a, const Dims& b) {
    bool equal = a.size_ == b.size_;
    for (int i = 0; equal && i < a.size_; ++i) equal = a.values_[i] == b.values_[i];
    return equal;
  }

 private:
  [[noreturn]] static void throw_too_long();
  std::int64_t checked(std::int64_t axis) const {
    return static_cast<std::uint64_t>(axis) < static_cast<std::uint64_t>(size_) ? axis : from_end(axis);
  }
  [[gnu::cold]] std::int64_t from_end(std::int64_t axis) const;

  std::int64_t values_[kMaxRank] = {};
  int size_ = 0;
};

using Shape = Dims;

/// "[2, 3]".
std::string to_string(const Dims& dims);
/// Writes that text.
std::ostream& operator<<(std::ostream& stream, const Dims& dims);

}  // namespace NDOPS_API ndops
