// Declares the copies, casts and fills: their options, their checks and their typed calls.
#include "ops/engine/copy.hpp"

#include <cstring>
#include <ndops/ops/copy.hpp>
#include <ndops/type_switch.hpp>

#include "ops/declare/declare.hpp"
#include "shape/broadcast.hpp"
#include "src/array/convert.hpp"
#include "src/fusion/program.hpp"

namespace ndops {

using namespace detail;

namespace {

constexpr auto kConvert = [](auto launch, const auto& /*options*/) {
  helpers::copy_or_cast(launch, launch->output(0), launch->input(0));
};

/// To `fuse`, a copy in C order is a cast to the same dtype.
template <class Options>
bool describe_cast(const Inference& op, const Options& options, Operation& operation) {
  operation.dtypes = {op.input(0).dtype};
  if constexpr (std::same_as<Options, CopyOptions>) return options.order == Order::C;
  else return true;
}

void check_keeps_parts(DType from, DType to) {
  if (is_complex(from) && !is_complex(to)) {
    fail<DTypeError>("{} cannot become {}, which would drop the imaginary parts; take real() or abs() first", from, to);
  }
}

void infer_cast(Inference& op, const CastOptions& options) {
  check_keeps_parts(op.input(0).dtype, *options.dtype);
  op.add_output(*options.dtype, op.input(0).shape());
}

const auto& cast_op() {
  static const auto kOp = kernel_op<CastOptions>(
      {.name = "cast",
       .synonyms = {"astype"},
       .doc = "Converts to another dtype. A float becomes an integer by truncating and saturating, NaN giving 0.",
       .inputs = {{"x", DTypeSet::all()}},
       .outputs = {"result"},
       .options = {{"dtype", &CastOptions::dtype, "The result's dtype."}},
       .in_place = InPlace::matching_input,
       .infer = infer_cast,
       .fusible = describe_cast<CastOptions>},
      kConvert);
  return kOp;
}

void infer_copy(Inference& op, const CopyOptions& options) {
  op.add_output(op.input(0).dtype, op.input(0).shape(), options.order);
}

const auto& copy_op() {
  static const auto kOp = kernel_op<CopyOptions>({.name = "copy",
                                                  .doc = "A dense copy.",
                                                  .inputs = {{"x", DTypeSet::all()}},
                                                  .outputs = {"result"},
                                                  .options = {{"order", &CopyOptions::order, "Its memory order."}},
                                                  .in_place = InPlace::matching_input,
                                                  .infer = infer_copy,
                                                  .fusible = describe_cast<CopyOptions>},
                                                 kConvert);
  return kOp;
}

/// As in NumPy, a source may have more axes than its target, if the extra ones lead and have extent 1.
ShapeInfo without_leading_ones(ShapeInfo source, int rank) {
  while (source.rank() > rank && source.extent(0) == 1)
    source = {source.shape().without(0), source.strides().without(0)};
  return source;
}

void infer_assign(Inference& op, const NoOptions& /*options*/) {
  const ArrayInfo target = op.supplied_output(0);
  const ShapeInfo& source = op.input(0).layout;
  check_keeps_parts(op.input(0).dtype, target.dtype);
  if (!broadcasts_to(source.shape(), target.shape()) &&
      !broadcasts_to(without_leading_ones(source, target.rank()).shape(), target.shape())) {
    fail<ShapeError>("'source' must broadcast to 'target' {}, got {}", target.shape(), op.input(0).shape());
  }
  op.add_output(target.dtype, target.shape());
}

const auto& assign_op() {
  static const auto kOp = kernel_op<NoOptions>(
      {.name = "assign",
       .doc = "Writes over the supplied output, broadcasting and casting.",
       .inputs = {{"source", DTypeSet::all()}},
       .outputs = {"target"},
       .needs_out = true,
       .in_place = InPlace::matching_input,
       .scalars_by_value = true,
       .infer = infer_assign},
      [](auto launch, NoOptions) {
        const Operand &target = launch->output(0), &source = launch->input(0);
        if (source.rank() <= target.rank()) helpers::copy_or_cast(launch, target, source);
        else helpers::copy_or_cast(launch, target, source.view(without_leading_ones(source.layout, target.rank())));
      });
  return kOp;
}

void infer_fill(Inference& op, const FillOptions& options) {
  const ArrayInfo target = op.supplied_output(0);
  if (!(*options.value).fits(target.dtype)) {
    fail<ArgumentError>("'value' must fit the {} of 'target', got {}", target.dtype, to_string(*options.value));
  }
  op.add_output(target.dtype, target.shape());
}

const auto& fill_op() {
  static const auto kOp = kernel_op<FillOptions>(
      {.name = "fill",
       .doc = "Sets every element of the supplied output.",
       .outputs = {"target"},
       .options = {{"value", &FillOptions::value, "Converted as by cast, but an integer must fit."}},
       .needs_out = true,
       .infer = infer_fill,
       .more_output_dtypes = DTypeSet::all()},
      [](auto launch, const FillOptions& options) {
        helpers::fill_bits(launch, launch->output(0), helpers::bits_of(*options.value, launch->output(0).dtype));
      });
  return kOp;
}

}  // namespace

std::uint64_t helpers::bits_of(Scalar value, DType dtype) {
  std::uint64_t bits = 0;
  if (is_float8(dtype)) {
    const auto number = value.visit([](auto given) { return static_cast<float>(given); });
    return dtype == DType::float8_e4m3 ? float8_e4m3(number).bits : float8_e5m2(number).bits;
  }
  switch_dtype(part_dtype(dtype), [&]<class T>(T) {
    const T element = value.visit([](auto number) { return convert<T>(number); });
    std::memcpy(&bits, &element, sizeof(T));
  });
  return bits;
}

std::vector<AnyOp> detail::copy_ops() { return {cast_op(), copy_op(), assign_op(), fill_op()}; }

NDArray cast(const NDArray& x, const CastOptions& options, const Call& call) {
  return only(cast_op()({x}, options, call));
}
NDArray copy(const NDArray& x, const CopyOptions& options, const Call& call) {
  return only(copy_op()({x}, options, call));
}
NDArray assign(const NDArray& source, NoOptions options, const Call& call) {
  return only(assign_op()({source}, options, call));
}
NDArray fill(const FillOptions& options, const Call& call) { return only(fill_op()({}, options, call)); }

}  // namespace ndops
