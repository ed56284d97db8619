// Declares the searches: their options, their checks and their typed calls.
#include <ndops/ops/search.hpp>

#include "ops/declare/declare.hpp"
#include "ops/declare/numbers.hpp"
#include "ops/search/helpers.hpp"
#include "shape/broadcast.hpp"

namespace ndops {

using namespace detail;

namespace {

template <class Options>
Option<Options> row_order_option() {
  return {"row_order", &Options::row_order, "A row for each element found; otherwise a column."};
}

DType coordinate_dtype(const ArrayInfo& x, DType wanted) {
  return checked_index_dtype(wanted, x.rank() > 0 ? std::ranges::max(x.shape()) : 0);
}

void infer_nonzero(Inference& op, const NonzeroOptions& options) {
  op.accept_any_bool_byte(0);
  op.add_unsized_output(coordinate_dtype(op.input(0), options.index_dtype));
}

const auto& nonzero_op() {
  static const auto kOp = kernel_op<NonzeroOptions>(
      {.name = "nonzero",
       .doc = "The coordinates of the nonzero elements, in C order. Waits for the GPU to count them.",
       .inputs = {{"x"}},
       .outputs = {"coordinates"},
       .options = {row_order_option<NonzeroOptions>(), index_dtype_option<NonzeroOptions>()},
       .infer = infer_nonzero,
       .waits = true},
      [](auto launch, const NonzeroOptions& options) {
        helpers::nonzero(launch, {launch->input(0), options.row_order, nullptr});
      });
  return kOp;
}

void infer_nonzero_bounded(Inference& op, const NonzeroBoundedOptions& options) {
  const ArrayInfo& x = op.input(0);
  const std::int64_t capacity = *options.capacity;
  if (capacity < 0) fail<ArgumentError>("'capacity' must be 0 or more, got {}", capacity);
  op.accept_any_bool_byte(0);
  op.add_output(coordinate_dtype(x, options.index_dtype),
                options.row_order ? Shape{capacity, x.rank()} : Shape{x.rank(), capacity});
  op.add_output(DType::int64, {});
}

const auto& nonzero_bounded_op() {
  using Options = NonzeroBoundedOptions;
  static const auto kOp = kernel_op<Options>(
      {.name = "nonzero_bounded",
       .doc = "The first coordinates of nonzero elements, padded with -1, and their true count. Never waits.",
       .inputs = {{"x"}},
       .outputs = {"coordinates", "count"},
       .options = {{"capacity", &Options::capacity, "How many elements' coordinates there is room for."},
                   row_order_option<Options>(),
                   index_dtype_option<Options>()},
       .infer = infer_nonzero_bounded},
      [](auto launch, const Options& options) {
        helpers::nonzero(launch, {launch->input(0), options.row_order, &launch->output(1)});
      });
  return kOp;
}

void infer_position(Inference& op, const ArgmaxOptions& options) {
  const ArrayInfo& x = op.input(0);
  const AxisSet axes(options.axes, x.rank());
  check_tads_have_elements(x, axes);
  op.add_output(DType::int64, reduced_shape(x.shape(), axes, options.keep_dims));
}

Op<ArgmaxOptions> position_op(Seek seek, const char* name, const char* doc) {
  return kernel_op<ArgmaxOptions>(
      {.name = name,
       .doc = doc,
       .inputs = {{"x"}},
       .outputs = {"positions"},
       .options = {{"axes", &ArgmaxOptions::axes, "The axes to search along."},
                   {"keep_dims", &ArgmaxOptions::keep_dims, "Keep them, with extent 1."},
                   {"skip_nan", &ArgmaxOptions::skip_nan,
                    "Leave NaNs out. If that leaves nothing, it is reported as a bad index is."}},
       .infer = infer_position},
      [seek](auto launch, const ArgmaxOptions& options) {
        const Reduction job(launch->output(0), launch->input(0), {options.axes, launch->input(0).rank()});
        if (options.skip_nan && is_floating(job.in.dtype)) helpers::find_extreme_numbers(launch, job, seek);
        else helpers::find_extremes(launch, job, seek);
      });
}

const auto& argmax_op() {
  static const auto kOp =
      position_op(Seek::maximum, "argmax", "The C-order position, over 'axes', of the first NaN or maximum.");
  return kOp;
}

const auto& argmin_op() {
  static const auto kOp =
      position_op(Seek::minimum, "argmin", "The C-order position, over 'axes', of the first NaN or minimum.");
  return kOp;
}

void infer_ismax(Inference& op, const IsmaxOptions& options) {
  const ArrayInfo& x = op.input(0);
  options.axes.resolve(x.rank());
  op.add_output(options.dtype.value_or(x.dtype), x.shape());
}

const auto& ismax_op() {
  static const auto kOp = kernel_op<IsmaxOptions>(
      {.name = "ismax",
       .synonyms = {"IsMax"},
       .doc = "1 at each argmax over 'axes', and 0 elsewhere.",
       .inputs = {{"x"}},
       .outputs = {"result"},
       .options = {{"axes", &IsmaxOptions::axes, "The axes to search along."},
                   {"dtype", &IsmaxOptions::dtype, "The result's dtype; by default that of x."}},
       .in_place = InPlace::matching_input,
       .infer = infer_ismax},
      [](auto launch, const IsmaxOptions& options) {
        helpers::ismax(launch, launch->output(0), launch->input(0), {options.axes, launch->input(0).rank()});
      });
  return kOp;
}

/// The starts of the rows, laid out to broadcast with the values.
ShapeInfo row_starts(const ShapeInfo& sorted) {
  return sorted.rank() == 1 ? ShapeInfo() : ShapeInfo(sorted.shape().with(sorted.rank() - 1, 1), sorted.strides());
}

void infer_searchsorted(Inference& op, const SearchsortedOptions& /*options*/) {
  const ArrayInfo &sorted = op.input(0), &values = op.input(1);
  check_has_axes("sorted", sorted);
  const std::optional<Shape> shape = broadcast_shapes(row_starts(sorted.layout).shape(), values.shape());
  if (!shape)
    fail<ShapeError>("'values' must broadcast with the leading axes of 'sorted' {}, got {}", sorted.shape(),
                     values.shape());
  // The sorted rows are never cast, which would cost more than a few searches do.
  const bool fits = lossless_dtype(sorted.dtype, values.dtype) == sorted.dtype;
  op.cast_input(1, fits ? sorted.dtype : widest_dtype(values.dtype));
  op.add_output(DType::int64, *shape);
}

const auto& searchsorted_op() {
  static const auto kOp = kernel_op<SearchsortedOptions>(
      {.name = "searchsorted",
       .doc = "How many elements of its sorted row are below each value. A vector serves values of any shape.",
       .inputs = {{"sorted"}, {"values"}},
       .outputs = {"positions"},
       .options = {{"right", &SearchsortedOptions::right, "Count the equal elements too."}},
       .infer = infer_searchsorted,
       .number_dtype =
           [](Arguments inputs, int i) {
             const NDArray* sorted = inputs.array(0);
             return dtype_for_comparing(*inputs.number(i),
                                        sorted != nullptr ? std::optional(sorted->dtype()) : std::nullopt);
           }},
      [](auto launch, const SearchsortedOptions& options) {
        const Operand& sorted = launch->input(0);
        helpers::searchsorted(
            launch, launch->output(0),
            {sorted.view(row_starts(sorted.layout)), sorted.shape().back(), sorted.layout.strides().back()},
            launch->input(1), options.right);
      });
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::search_ops() {
  return {searchsorted_op(), nonzero_op(), nonzero_bounded_op(), argmax_op(), argmin_op(), ismax_op()};
}

NDArray nonzero(const NDArray& x, const NonzeroOptions& options, const Call& call) {
  return only(nonzero_op()({x}, options, call));
}
NonzeroBoundedResult nonzero_bounded(const NDArray& x, const NonzeroBoundedOptions& options, const Call& call) {
  return both<NonzeroBoundedResult>(nonzero_bounded_op()({x}, options, call));
}
NDArray argmax(const NDArray& x, const ArgmaxOptions& options, const Call& call) {
  return only(argmax_op()({x}, options, call));
}
NDArray argmin(const NDArray& x, const ArgminOptions& options, const Call& call) {
  return only(argmin_op()({x}, options, call));
}
NDArray ismax(const NDArray& x, const IsmaxOptions& options, const Call& call) {
  return only(ismax_op()({x}, options, call));
}

NDArray searchsorted(const NDArray& sorted, Argument values, const SearchsortedOptions& options, const Call& call) {
  return only(searchsorted_op()({sorted, values}, options, call));
}

}  // namespace ndops
