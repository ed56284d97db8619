#pragma once

#include <concepts>
#include <ndops/dims.hpp>

namespace NDOPS_API ndops {

/// Some axes of an array: `1`, `{0, -1}`, `Axes::none()`, or by default all of them.
class Axes {
 public:
  Axes() = default;
  /// One axis, or a list of them. Negative ones count from the end.
  Axes(Integer auto axis) : Axes(Dims{detail::signed_position(axis)}) {}
  Axes(std::initializer_list<std::int64_t> list) : Axes(Dims(list)) {}
  Axes(const std::vector<std::int64_t>& list) : Axes(Dims(list)) {}
  Axes(const Dims& list) : list_(list), all_(false) {}
  /// Every axis.
  static Axes all() { return {}; }
  /// No axis.
  static Axes none() { return Dims(); }

  /// Whether this is `all()`.
  bool is_all() const { return all_; }
  /// The axes as they were given; empty for `all()`.
  const Dims& list() const { return list_; }
  /// The axes counted from the front, in the order given. Throws if one is out of range or repeated.
  Dims resolve(int rank) const;

 private:
  Dims list_;
  bool all_ = true;
};

/// `axis` counted from the front. Throws if it is out of range, naming it `argument`.
int resolve_axis(std::int64_t axis, int rank, const char* argument = "axis");

}  // namespace NDOPS_API ndops
