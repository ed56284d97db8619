// What the built-in ops' declarations share.
#pragma once

#include "ops/declare/families.hpp"
#include "ops/engine/backend.hpp"
#include "shape/fail.hpp"
#include "shape/tad.hpp"

namespace ndops::detail {

/// A kernel op whose two helpers are `run(Cpu, options)` and `run(Cuda, options)`.
template <class Options, class Run>
Op<Options> kernel_op(Declaration<Options> declaration, Run run) {
  declaration.cpu = [run](Launch& launch, const Options& options) { run(Cpu{&launch}, options); };
  declaration.cuda = [run](Launch& launch, const Options& options) { run(Cuda{&launch}, options); };
  return Op<Options>(std::move(declaration));
}

/// The real dtypes and the complex ones.
inline constexpr DTypeSet kRealOrComplex = DTypeSet::reals() | DTypeSet::complexes();

inline NDArray only(Arrays results) { return std::move(results[0]); }

template <class Result>
Result both(Arrays results) {
  return {std::move(results[0]), std::move(results[1])};
}

/// The default dtype of a sum or a product.
constexpr DType accumulated_dtype(DType dtype) {
  return is_floating(part_dtype(dtype)) ? dtype : is_unsigned_integer(dtype) ? DType::uint64 : DType::int64;
}

/// The dtype of a result that is a float, whatever the input.
constexpr DType float_valued(DType dtype) { return is_floating(part_dtype(dtype)) ? dtype : DType::float64; }

/// Has those of the first `count` inputs that were given cast to their promoted dtype, and returns it.
inline DType promote_inputs(Inference& op, int count) {
  DType dtype = op.input(0).dtype;
  for (int i = 1; i < count; ++i) {
    if (op.has_input(i)) dtype = promote(dtype, op.input(i).dtype);
  }
  for (int i = 0; i < count; ++i) {
    if (op.has_input(i)) op.cast_input(i, dtype);
  }
  return dtype;
}

inline void check_is_vector(const char* name, const ArrayInfo& array) {
  if (array.rank() != 1) fail<ShapeError>("'{}' must have rank 1, got {}", name, array.shape());
}

inline void check_has_axes(const char* name, const ArrayInfo& array) {
  if (array.rank() == 0) fail<ShapeError>("'{}' must have rank 1 or more, got {}", name, array.shape());
}

inline void check_is_matrices(const char* name, const Shape& shape) {
  if (shape.size() < 2) fail<ShapeError>("'{}' must have rank 2 or more, got {}", name, shape);
}

inline void check_tads_have_elements(const ArrayInfo& x, AxisSet axes) {
  if (x.size() > 0) return;
  if (const ShapeInfo tad = tads_of(x.layout, axes).tad; tad.size() == 0) {
    fail<ShapeError>("'axes' must span at least one element of 'x' {}, got an empty {}", x.shape(), tad.shape());
  }
}

/// An op whose outputs are empty runs no helper, which would have met the indices.
inline void check_can_index(const ArrayInfo& indices, std::int64_t extent) {
  if (extent == 0 && indices.size() > 0) {
    fail<IndexError>("an index must be within an extent of 0, which none is, got {} of them", indices.size());
  }
}

/// Checks an `index_dtype` that must hold positions along an axis of this extent.
inline DType checked_index_dtype(DType dtype, std::int64_t extent) {
  if (dtype != DType::int32 && dtype != DType::int64) {
    fail<DTypeError>("'index_dtype' must be int32 or int64, got {}", dtype);
  }
  if (dtype == DType::int32 && extent - 1 > INT32_MAX) {
    fail<DTypeError>("'index_dtype' must be int64 to index an extent of {}, got int32", extent);
  }
  return dtype;
}

template <class Options>
Option<Options> index_dtype_option() {
  return {"index_dtype", &Options::index_dtype, "int64, or int32 where that cannot overflow."};
}

template <class Options>
Option<Options> descending_option() {
  return {"descending", &Options::descending, "Put the largest first. Ties still keep their order."};
}

template <class Options>
Option<Options> skip_nan_option() {
  return {"skip_nan", &Options::skip_nan, "Leave NaNs out."};
}

}  // namespace ndops::detail
