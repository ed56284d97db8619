// The members of NDArray that stand for ops. They are here because src/ does not include the ops.
#include <ndops/ops/copy.hpp>
#include <ndops/ops/index.hpp>
#include <ndops/ops/reduce.hpp>
#include <ndops/ops/search.hpp>

namespace ndops {

Selection NDArray::operator[](const NDArray& subscript) const {
  return Selection(subscript.dtype() == DType::boolean ? boolean_mask(*this, subscript) : take(*this, subscript));
}

NDArray NDArray::contiguous() const { return shape_info().is_dense() ? *this : copy(*this); }
NDArray NDArray::astype(DType dtype) const { return cast(*this, {dtype}); }

NDArray NDArray::sum(const Axes& axes, StrictBool keep_dims) const { return reduce_sum(*this, {axes, keep_dims}); }
NDArray NDArray::prod(const Axes& axes, StrictBool keep_dims) const { return reduce_prod(*this, {axes, keep_dims}); }
NDArray NDArray::mean(const Axes& axes, StrictBool keep_dims) const { return reduce_mean(*this, {axes, keep_dims}); }
NDArray NDArray::min(const Axes& axes, StrictBool keep_dims) const { return reduce_min(*this, {axes, keep_dims}); }
NDArray NDArray::max(const Axes& axes, StrictBool keep_dims) const { return reduce_max(*this, {axes, keep_dims}); }
NDArray NDArray::any(const Axes& axes, StrictBool keep_dims) const { return reduce_any(*this, {axes, keep_dims}); }
NDArray NDArray::all(const Axes& axes, StrictBool keep_dims) const { return reduce_all(*this, {axes, keep_dims}); }
NDArray NDArray::argmin(const Axes& axes, StrictBool keep_dims) const {
  return ndops::argmin(*this, {axes, keep_dims});
}
NDArray NDArray::argmax(const Axes& axes, StrictBool keep_dims) const {
  return ndops::argmax(*this, {axes, keep_dims});
}

}  // namespace ndops
