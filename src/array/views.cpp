#include "shape/views.hpp"

#include <ndops/ndarray.hpp>

#include "shape/broadcast.hpp"
#include "shape/fail.hpp"
#include "src/executor/assign.hpp"

namespace ndops {

using namespace detail;

NDArray NDArray::view(const ShapeInfo& layout, std::int64_t shift) const {
  return {buffer(), layout, dtype_, offset_ + shift};
}

NDArray NDArray::slice(std::initializer_list<Index> subscripts) const { return slice(std::span(subscripts)); }

NDArray NDArray::slice(std::span<const Index> subscripts) const {
  const auto [layout, shift] = sliced(shape_info(), subscripts);
  return view(layout, shift);
}

NDArray NDArray::flip(const Axes& axes) const {
  const auto [layout, shift] = flipped(shape_info(), axes);
  return view(layout, shift);
}

NDArray NDArray::diagonal(std::int64_t offset) const {
  const auto [layout, shift] = diagonal_of(shape_info(), offset);
  return view(layout, shift);
}

NDArray NDArray::real() const {
  return is_complex(dtype()) ? NDArray(buffer_, layout_of_parts(layout_), part_dtype(dtype_), 2 * offset_) : *this;
}

NDArray NDArray::imag() const {
  if (!is_complex(dtype())) fail<DTypeError>("only a complex array has a view of imaginary parts, got {}", dtype_);
  return real().view(layout_of_parts(layout_), size() > 0 ? 1 : 0);
}

NDArray NDArray::permute(const Axes& axes) const { return view(permuted(shape_info(), axes)); }
NDArray NDArray::transpose() const { return permute(Axes::all()); }

NDArray NDArray::transpose(std::int64_t first, std::int64_t second) const {
  Dims axes = Axes::all().resolve(rank());
  std::swap(axes[resolve_axis(first, rank(), "first")], axes[resolve_axis(second, rank(), "second")]);
  return permute(axes);
}

NDArray NDArray::broadcast_to(const Shape& shape) const { return view(broadcast_layout(shape_info(), shape)); }
NDArray NDArray::squeeze(const Axes& axes) const { return view(squeezed(shape_info(), axes)); }
NDArray NDArray::expand_dims(const Axes& axes) const { return view(expanded(shape_info(), axes)); }

NDArray NDArray::reshape(const Shape& shape) const {
  // Only a copy needs a context, and asking for one may start CUDA.
  const auto layout = reshaped(shape_info(), resolve_reshape(shape_info(), shape));
  return layout ? view(*layout) : reshape(shape, Context::current());
}

NDArray NDArray::reshape(const Shape& shape, const Context& context) const {
  const Shape resolved = resolve_reshape(shape_info(), shape);
  if (const auto layout = reshaped(shape_info(), resolved)) return view(*layout);
  return detail::dense_copy(*this, dtype_, context).view(ShapeInfo(resolved));
}

}  // namespace ndops
