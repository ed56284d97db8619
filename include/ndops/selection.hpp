#pragma once

#include <ndops/ndarray.hpp>

namespace NDOPS_API ndops {

/// The copy that `x[indices]` and `x[mask]` give. Writing it at once, as in `x[mask].fill(0)` or `x[indices] += 1`,
/// could not reach `x`, so that does not compile: use `where`, `put` or `scatter_add`. Once it is in a
/// variable, it is an array like any other.
class [[nodiscard]] Selection : public NDArray {
 public:
  /// For the library's own use: NDArray's `[]` makes selections.
  explicit Selection(NDArray copy) : NDArray(std::move(copy)) {}
  Selection(const Selection&) = default;
  Selection(Selection&&) = default;
  Selection& operator=(const Selection&) & = default;
  Selection& operator=(Selection&&) & = default;
  using NDArray::operator=;
  ~Selection() = default;

  // clang-format off
  void assign(const NDArray& source, const Context& context = Context::current()) const& { NDArray::assign(source, context); }
  void fill(Scalar value, const Context& context = Context::current()) const& { NDArray::fill(value, context); }
  template <Element T> auto write(const auto&... context) const& { return NDArray::write<T>(context...); }
  void assign(const NDArray& source, const Context& context = Context::current()) && = delete;
  void fill(Scalar value, const Context& context = Context::current()) && = delete;
  template <Element T> auto write(const auto&... context) && = delete;

  // A view of it is as far from `x`.
  Selection operator[](Index subscript) && { return Selection(NDArray::operator[](subscript)); }
  NDArray operator[](Index subscript) const& { return NDArray::operator[](subscript); }
  Selection slice(std::initializer_list<Index> subscripts) && { return Selection(NDArray::slice(subscripts)); }
  NDArray slice(std::initializer_list<Index> subscripts) const& { return NDArray::slice(subscripts); }
  Selection permute(const Axes& axes) && { return Selection(NDArray::permute(axes)); }
  NDArray permute(const Axes& axes) const& { return NDArray::permute(axes); }
  Selection flip(const Axes& axes = {}) && { return Selection(NDArray::flip(axes)); }
  NDArray flip(const Axes& axes = {}) const& { return NDArray::flip(axes); }
  Selection squeeze(const Axes& axes = {}) && { return Selection(NDArray::squeeze(axes)); }
  NDArray squeeze(const Axes& axes = {}) const& { return NDArray::squeeze(axes); }
  Selection expand_dims(const Axes& axes) && { return Selection(NDArray::expand_dims(axes)); }
  NDArray expand_dims(const Axes& axes) const& { return NDArray::expand_dims(axes); }
  Selection diagonal(std::int64_t offset = 0) && { return Selection(NDArray::diagonal(offset)); }
  NDArray diagonal(std::int64_t offset = 0) const& { return NDArray::diagonal(offset); }
  Selection real() && { return Selection(NDArray::real()); }
  NDArray real() const& { return NDArray::real(); }
  Selection imag() && { return Selection(NDArray::imag()); }
  NDArray imag() const& { return NDArray::imag(); }
  Selection reshape(const Shape& shape) && { return Selection(NDArray::reshape(shape)); }
  NDArray reshape(const Shape& shape) const& { return NDArray::reshape(shape); }
  Selection flatten() && { return Selection(NDArray::flatten()); }
  NDArray flatten() const& { return NDArray::flatten(); }
  Selection slice(std::convertible_to<Index> auto... each) && { return Selection(NDArray::slice(each...)); }
  NDArray slice(std::convertible_to<Index> auto... each) const& { return NDArray::slice(each...); }
  Selection transpose(Integer auto... each) && { return Selection(NDArray::transpose(each...)); }
  NDArray transpose(Integer auto... each) const& { return NDArray::transpose(each...); }
  NDArray slice(std::span<const Index> subscripts) const& { return NDArray::slice(subscripts); }
  NDArray reshape(const Shape& shape, const Context& context) const& { return NDArray::reshape(shape, context); }
  Selection operator[](const NDArray& subscript) const& { return NDArray::operator[](subscript); }

  friend void operator+=(Selection&&, const auto&) = delete;
  friend void operator-=(Selection&&, const auto&) = delete;
  friend void operator*=(Selection&&, const auto&) = delete;
  friend void operator/=(Selection&&, const auto&) = delete;
  friend void operator%=(Selection&&, const auto&) = delete;
  friend void operator&=(Selection&&, const auto&) = delete;
  friend void operator|=(Selection&&, const auto&) = delete;
  friend void operator^=(Selection&&, const auto&) = delete;
  friend void operator<<=(Selection&&, const auto&) = delete;
  friend void operator>>=(Selection&&, const auto&) = delete;
  // clang-format on
};

}  // namespace NDOPS_API ndops
