// Declares the ops that join, split, repeat, pad and roll arrays.
#include <ndops/ops/join.hpp>

#include "ops/declare/declare.hpp"
#include "ops/declare/numbers.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/parts.hpp"
#include "ops/engine/staging.hpp"
#include "ops/engine/views.hpp"
#include "ops/join/helpers.hpp"
#include "shape/loop.hpp"
#include "shape/views.hpp"

namespace ndops {

using namespace detail;

namespace {

std::int64_t checked_sum(std::int64_t a, std::int64_t b) {
  if (b > INT64_MAX - a) fail<ShapeError>("the result's size overflows: an extent is {} + {}", a, b);
  return a + b;
}

/// NumPy's promotion, under which an integer beside a float keeps its value where a float can. Empty inputs have no
/// say, unless all are empty.
DType joined_dtype(const Inference& op) {
  std::vector<DType> dtypes;
  for (const bool takes_empty : {false, true}) {
    if (!dtypes.empty()) break;
    for (int i = 0; i < op.input_count(); ++i) {
      const ArrayInfo& x = op.input(i);
      if ((takes_empty || x.size() > 0) && std::ranges::count(dtypes, x.dtype) == 0) dtypes.push_back(x.dtype);
    }
  }
  DType result = std::ranges::max(dtypes, {}, kind_of);
  for (const DType dtype : dtypes) {
    const DType widest = is_complex(result) ? DType::complex128 : DType::float64;
    result = is_floating(part_dtype(result)) ? lossless_dtype(result, dtype).value_or(widest) : promote(result, dtype);
  }
  return result;
}

void infer_join(Inference& op, bool stacks, std::int64_t given_axis) {
  const ShapeInfo& first = op.input(0).layout;
  const int axis = resolve_axis(given_axis, first.rank() + (stacks ? 1 : 0));
  Shape shape = stacks ? expanded(first, axis).shape() : first.shape();
  for (int i = 1; i < op.input_count(); ++i) {
    const ArrayInfo& x = op.input(i);
    bool matches = x.rank() == first.rank();
    for (int k = 0; matches && k < x.rank(); ++k) matches = x.shape()[k] == first.extent(k) || (!stacks && k == axis);
    if (!matches) {
      fail<ShapeError>("each of 'xs' must have the first's shape {}{}, got {}", first.shape(),
                       stacks ? "" : text(" but for axis {}", axis), x.shape());
    }
    shape[axis] = checked_sum(shape[axis], stacks ? 1 : x.shape()[axis]);
  }
  const DType dtype = joined_dtype(op);
  for (int i = 0; is_complex(dtype) && i < op.input_count(); ++i) op.cast_input(i, dtype);
  op.add_output(dtype, shape);
}

/// Parts that are complex have the output's dtype, or are empty.
void concat_words(auto launch, const ConcatJob& job) {
  const auto is_plain = [](const Operand* part) { return is_real(part->dtype); };
  if (std::ranges::all_of(job.parts, is_plain)) return helpers::concat(launch, job);
  for_each_word(job.out.dtype, [&](Word word) {
    std::vector<Operand> words;
    std::vector<const Operand*> parts;
    words.reserve(job.parts.size());
    parts.reserve(job.parts.size());
    for (const Operand* part : job.parts) parts.push_back(&words.emplace_back(word(*part)));
    helpers::concat(launch, {word(job.out), job.axis, parts});
  });
}

Op<ConcatOptions> join_op(bool stacks, const char* name, const char* doc) {
  return kernel_op<ConcatOptions>(
      {.name = name,
       .doc = doc,
       .inputs = {{"xs", kRealOrComplex, InputCount::one_or_more}},
       .outputs = {"result"},
       .options = {{"axis", &ConcatOptions::axis, "The result's axis along which they follow each other."}},
       .infer = [stacks](Inference& op, const ConcatOptions& options) { infer_join(op, stacks, options.axis); }},
      [](auto launch, const ConcatOptions& options) {
        std::vector<const Operand*> parts(launch->input_count());
        for (int i = 0; i < launch->input_count(); ++i) parts[i] = &launch->input(i);
        concat_words(launch, {launch->output(0), resolve_axis(options.axis, launch->output(0).rank()), parts});
      });
}

const auto& concat_op() {
  static const auto kOp = join_op(false, "concat", "Joins arrays along one of their axes.");
  return kOp;
}

const auto& stack_op() {
  static const auto kOp = join_op(true, "stack", "Joins arrays of one shape along a new axis.");
  return kOp;
}

Arrays compose_split(std::span<const NDArray> inputs, const SplitOptions& options, const Context& /*context*/) {
  const NDArray& x = inputs[0];
  const int axis = resolve_axis(options.axis, x.rank());
  const auto refuse = [&] {
    fail<ShapeError>("'sizes' must be 0 or more, and add up to {}, the extent of axis {} of 'x', got {}",
                     x.extent(axis), axis, to_string(Attribute(*options.sizes)));
  };
  Arrays parts;
  std::vector<Index> subscripts(axis + 1, all);
  std::int64_t first = 0;
  for (const std::int64_t size : *options.sizes) {
    if (size < 0 || size > x.extent(axis) - first) refuse();
    subscripts.back() = Range{first, first + size};
    parts.push_back(x.slice(subscripts));
    first += size;
  }
  if (first != x.extent(axis)) refuse();
  return parts;
}

const auto& split_op() {
  static const Op<SplitOptions> kOp({.name = "split",
                                     .doc = "Views of consecutive parts of an axis.",
                                     .inputs = {{"x", DTypeSet::all()}},
                                     .outputs = {"parts"},
                                     .options = {{"sizes", &SplitOptions::sizes, "Each part's extent."},
                                                 {"axis", &SplitOptions::axis, "The axis to cut."}},
                                     .output_repeats = true,
                                     .compose = compose_split});
  return kOp;
}

/// An entry of `dims` aligned with the last axes of `rank`, or 1 before its start.
std::int64_t from_end(const Dims& dims, int axis, int rank) {
  return axis < rank - dims.size() ? 1 : dims[axis - rank + dims.size()];
}

void infer_tile(Inference& op, const TileOptions& options) {
  const Dims& repeats = *options.repeats;
  Shape shape = Dims::filled(std::max(op.input(0).rank(), repeats.size()), 0);
  for (int axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t times = from_end(repeats, axis, shape.size());
    if (times < 0) fail<ArgumentError>("'repeats' must be 0 or more, got {}", repeats);
    if (__builtin_mul_overflow(times, from_end(op.input(0).shape(), axis, shape.size()), &shape[axis])) {
      fail<ShapeError>("the result's size overflows: 'x' is {} and 'repeats' {}", op.input(0).shape(), repeats);
    }
  }
  op.add_output(op.input(0).dtype, shape);
}

/// Copies over more loops than an array can have axes, the innermost first.
void copy_over(auto launch, const Operand& out, const Operand& x, std::span<const LoopAxis<2>> loops) {
  if (loops.size() > kMaxRank) {
    const auto [extent, strides] = loops.back();
    for (std::int64_t i = 0; i < extent; ++i) {
      copy_over(launch, out.view({}, i * strides[0]), x.view({}, i * strides[1]), loops.first(loops.size() - 1));
    }
    return;
  }
  Dims shape, to, from;
  for (const auto& [extent, strides] : loops) {
    shape.push_back(extent);
    to.push_back(strides[0]);
    from.push_back(strides[1]);
  }
  helpers::copy_or_cast(launch, out.view({shape, to}), x.view({shape, from}));
}

const auto& tile_op() {
  static const auto kOp = kernel_op<TileOptions>(
      {.name = "tile",
       .doc = "Repeats the whole of x along each axis.",
       .inputs = {{"x", kRealOrComplex}},
       .outputs = {"result"},
       .options = {{"repeats", &TileOptions::repeats, "How often, aligned with the last axes."}},
       .infer = infer_tile},
      [](auto launch, const TileOptions& /*options*/) {
        const Operand &out = launch->output(0), &x = launch->input(0);
        std::vector<LoopAxis<2>> loops;
        for (int axis = out.rank() - 1; axis >= 0; --axis) {
          const std::int64_t extent = from_end(x.shape(), axis, out.rank()), stride = out.layout.stride(axis);
          loops.push_back({extent, {stride, broadcast_stride(x.layout, axis, out.rank())}});
          loops.push_back({out.layout.extent(axis) / extent, {stride * extent, 0}});
        }
        std::erase_if(loops, [](const LoopAxis<2>& loop) { return loop.extent == 1; });
        copy_over(launch, out, x, loops);
      });
  return kOp;
}

Dims padding(const char* name, const Dims& given, int rank) {
  if ((given.size() != rank && given.size() != 1) || std::ranges::any_of(given, [](auto n) { return n < 0; })) {
    fail<ArgumentError>("'{}' must be one count of 0 or more, or one for each of {} axes, got {}", name, rank, given);
  }
  return given.size() == 1 ? Dims::filled(rank, given[0]) : given;
}

void infer_pad(Inference& op, const PadOptions& options) {
  const ArrayInfo& x = op.input(0);
  const Dims before = padding("before", *options.before, x.rank()), after = padding("after", *options.after, x.rank());
  check_fits("value", options.value, x.dtype);
  Shape shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis)
    shape[axis] = checked_sum(checked_sum(shape[axis], before[axis]), after[axis]);
  op.add_output(x.dtype, shape);
}

const auto& pad_op() {
  static const auto kOp = kernel_op<PadOptions>(
      {.name = "pad",
       .doc = "Surrounds x with a constant.",
       .inputs = {{"x", kRealOrComplex}},
       .outputs = {"result"},
       .options = {{"before", &PadOptions::before, "How much goes before each axis; one count serves them all."},
                   {"after", &PadOptions::after, "How much goes after."},
                   {"value", &PadOptions::value, "The constant."}},
       .infer = infer_pad},
      [](auto launch, const PadOptions& options) {
        const Operand& x = launch->input(0);
        for_each_word(x.dtype, [&](Word word) {
          helpers::pad(launch, word(launch->output(0)), word(x), padding("before", *options.before, x.rank()),
                       word(helpers::bits_of(options.value, x.dtype)));
        });
      });
  return kOp;
}

void roll_along(auto launch, const Operand& out, const Operand& x, int axis, std::int64_t shift) {
  const std::int64_t extent = x.shape()[axis], wrapped = shift % extent + (shift % extent < 0 ? extent : 0);
  const Operand tail = narrowed(x, axis, extent - wrapped, wrapped), head = narrowed(x, axis, 0, extent - wrapped);
  concat_words(launch, {out, axis, std::array{&tail, &head}});
}

void infer_roll(Inference& op, const RollOptions& options) {
  if (options.axis) resolve_axis(*options.axis, op.input(0).rank());
  op.add_output(op.input(0).dtype, op.input(0).shape());
}

const auto& roll_op() {
  static const auto kOp = kernel_op<RollOptions>(
      {.name = "roll",
       .doc = "Moves the elements along, and those that fall off the end to the start.",
       .inputs = {{"x", kRealOrComplex}},
       .outputs = {"result"},
       .options = {{"shift", &RollOptions::shift, "How far."},
                   {"axis", &RollOptions::axis, "By default the elements move in C order."}},
       .infer = infer_roll},
      [](auto launch, const RollOptions& options) {
        const Operand &out = launch->output(0), &x = launch->input(0);
        if (options.axis) return roll_along(launch, out, x, resolve_axis(*options.axis, x.rank()), *options.shift);
        const Staged result(launch, out, in_c_order(out));
        const ShapeInfo flat({x.size()});
        roll_along(launch, result.operand().view(flat), dense(launch, x).view(flat), 0, *options.shift);
        result.store();
      });
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::join_ops() { return {concat_op(), stack_op(), split_op(), tile_op(), pad_op(), roll_op()}; }

NDArray concat(const Arrays& xs, const ConcatOptions& options, const Call& call) {
  return only(concat_op()(xs, options, call));
}
NDArray stack(const Arrays& xs, const StackOptions& options, const Call& call) {
  return only(stack_op()(xs, options, call));
}
Arrays split(const NDArray& x, const SplitOptions& options, const Call& call) { return split_op()({x}, options, call); }
NDArray tile(const NDArray& x, const TileOptions& options, const Call& call) {
  return only(tile_op()({x}, options, call));
}
NDArray pad(const NDArray& x, const PadOptions& options, const Call& call) {
  return only(pad_op()({x}, options, call));
}
NDArray roll(const NDArray& x, const RollOptions& options, const Call& call) {
  return only(roll_op()({x}, options, call));
}

}  // namespace ndops
