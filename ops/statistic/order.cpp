// Declares quantiles, ranks and argsort_keys: their options, their checks and their typed calls.
#include <ndops/ops/statistic.hpp>

#include "ops/declare/offsets.hpp"
#include "ops/engine/staging.hpp"
#include "ops/index/helpers.hpp"
#include "ops/sort/helpers.hpp"
#include "ops/statistic/helpers.hpp"

namespace ndops {

using namespace detail;

namespace {

template <class Options>
Option<Options> q_option() {
  return {"q", &Options::q, "The quantiles to take, each from 0 to 1."};
}

template <class Options>
Option<Options> interpolation_option() {
  return {"interpolation", &Options::interpolation, "What to give between two elements."};
}

void add_quantiles(Inference& op, const std::vector<double>& quantiles, const Shape& rows) {
  for (const double q : quantiles) {
    if (!(q >= 0 && q <= 1)) fail<ArgumentError>("'q' must be from 0 to 1, got {}", q);
  }
  Shape shape{std::ssize(quantiles)};
  for (const std::int64_t extent : rows) shape.push_back(extent);
  op.add_output(float_valued(op.input(0).dtype), shape);
}

/// `out` has an axis for `q`, and then those of the rows.
template <class Backend>
void take_quantiles(Backend launch, const Operand& out, std::int64_t given_axis, std::span<const double> q,
                    Interpolation interpolation, bool skip_nan) {
  const Operand& x = launch->input(0);
  const int axis = resolve_axis(given_axis, x.rank());
  const auto interpolate = [&](const Operand& rows, const std::int32_t* counts) {
    const ShapeInfo starts(x.shape().without(axis), rows.layout.strides().without(axis));
    helpers::interpolate(launch, {out,
                                  {{x.dtype, starts}, rows.data},
                                  x.shape()[axis],
                                  rows.layout.stride(axis),
                                  nullptr,
                                  q,
                                  interpolation,
                                  skip_nan,
                                  counts});
  };
  if constexpr (!std::same_as<Backend, Cpu>) {
    if (helpers::suits_neighbours(launch, x, axis, q)) {
      const Operand neighbours = launch->scratch(x.dtype, x.shape().with(axis, 2 * std::ssize(q)));
      const Operand counts = launch->scratch(DType::int32, x.shape().with(axis, 1));
      helpers::select_neighbours(launch, {x, axis, q, skip_nan, neighbours, counts});
      return interpolate(neighbours, counts.as<std::int32_t>());
    }
  }
  const Operand sorted = launch->scratch(x.dtype, x.shape());
  if (x.size() > 0) helpers::sort(launch, {x, axis, false, &sorted, nullptr});
  interpolate(sorted, nullptr);
}

void infer_quantile(Inference& op, const QuantileOptions& options) {
  add_quantiles(op, *options.q, op.input(0).shape().without(resolve_axis(options.axis, op.input(0).rank())));
}

const auto& quantile_op() {
  using Options = QuantileOptions;
  static const auto kOp = kernel_op<Options>(
      {.name = "quantile",
       .doc = "The element at position q * (n - 1) of each sorted row, for each q. A row that is empty or holds a NaN "
              "gives NaN.",
       .inputs = {{"x"}},
       .outputs = {"result"},
       .options = {q_option<Options>(),
                   {"axis", &Options::axis, "The axis to take them along."},
                   interpolation_option<Options>(),
                   skip_nan_option<Options>()},
       .infer = infer_quantile},
      [](auto launch, const Options& options) {
        take_quantiles(launch, launch->output(0), options.axis, *options.q, options.interpolation, options.skip_nan);
      });
  return kOp;
}

void infer_median(Inference& op, const MedianOptions& options) {
  const ArrayInfo& x = op.input(0);
  const int axis = resolve_axis(options.axis, x.rank());
  op.add_output(float_valued(x.dtype), options.keep_dims ? x.shape().with(axis, 1) : x.shape().without(axis));
}

const auto& median_op() {
  static const auto kOp = kernel_op<MedianOptions>(
      {.name = "median",
       .doc = "The quantile at 0.5.",
       .inputs = {{"x"}},
       .outputs = {"result"},
       .options = {{"axis", &MedianOptions::axis, "The axis to take it along."},
                   skip_nan_option<MedianOptions>(),
                   {"keep_dims", &MedianOptions::keep_dims, "Keep the axis, with extent 1."}},
       .infer = infer_median},
      [](auto launch, const MedianOptions& options) {
        const Operand& out = launch->output(0);
        const ShapeInfo rows = options.keep_dims ? squeezed(out.layout, options.axis) : out.layout;
        take_quantiles(launch, out.view(expanded(rows, 0)), options.axis, std::array{0.5}, Interpolation::linear,
                       options.skip_nan);
      });
  return kOp;
}

void infer_ragged_quantile(Inference& op, const RaggedQuantileOptions& options) {
  check_is_vector("x", op.input(0));
  add_quantiles(op, *options.q, {infer_rows(op)});
}

const auto& ragged_quantile_op() {
  using Options = RaggedQuantileOptions;
  static const auto kOp = kernel_op<Options>(
      {.name = "ragged_quantile",
       .doc = "The quantiles of each ragged row of a vector.",
       .inputs = {{"x"}, offsets_input()},
       .outputs = {"result"},
       .options = {q_option<Options>(), interpolation_option<Options>(), skip_nan_option<Options>()},
       .infer = infer_ragged_quantile},
      [](auto launch, const Options& options) {
        const Operand &x = launch->input(0), sorted = launch->scratch(x.dtype, x.shape());
        const RaggedRows rows = helpers::checked_rows(launch, dense(launch, launch->input(1)), x.size());
        if (launch->output(0).size() == 0) return;
        if (x.size() > 0) helpers::ragged_sort(launch, {rows, dense(launch, x), false, &sorted, nullptr});
        helpers::interpolate(launch, {launch->output(0),
                                      {{x.dtype, {{rows.count}, {0}}}, sorted.data},
                                      0,
                                      1,
                                      &rows,
                                      *options.q,
                                      options.interpolation,
                                      options.skip_nan});
      });
  return kOp;
}

void infer_rankdata(Inference& op, const RankdataOptions& options) {
  resolve_axis(options.axis, op.input(0).rank());
  op.add_output(DType::float64, op.input(0).shape());
}

template <class Backend>
void run_rankdata(Backend launch, const RankdataOptions& options) {
  const Operand &x = launch->input(0), &out = launch->output(0);
  const int axis = resolve_axis(options.axis, x.rank());
  const Ties ties = options.ties;
  if constexpr (!std::same_as<Backend, Cpu>) {
    const double share_of_ties = ties == Ties::min ? 0 : ties == Ties::max ? 1 : 0.5;
    if (ties != Ties::dense && ties != Ties::ordinal && helpers::rank_in_blocks(launch, out, x, axis, share_of_ties))
      return;
  }
  const Operand sorted = launch->scratch(x.dtype, x.shape());
  const Operand positions = launch->scratch(index_dtype_for(x.shape()[axis]), x.shape());
  helpers::sort(launch, {x, axis, false, &sorted, &positions});
  helpers::rank(launch, out, sorted, positions, axis, ties);
}

const auto& rankdata_op() {
  static const auto kOp =
      kernel_op<RankdataOptions>({.name = "rankdata",
                                  .doc = "Each element's rank in its row, from 1. A NaN gets NaN, and takes no rank.",
                                  .inputs = {{"x"}},
                                  .outputs = {"ranks"},
                                  .options = {{"axis", &RankdataOptions::axis, "The axis to rank along."},
                                              {"ties", &RankdataOptions::ties, "The rank that equal elements get."}},
                                  .infer = infer_rankdata},
                                 [](auto launch, const RankdataOptions& options) { run_rankdata(launch, options); });
  return kOp;
}

void infer_argsort_keys(Inference& op, const ArgsortKeysOptions& options) {
  const Shape& shape = op.input(0).shape();
  resolve_axis(options.axis, shape.size());
  for (int i = 1; i < op.input_count(); ++i) {
    if (op.input(i).shape() != shape)
      fail<ShapeError>("'keys' must all have the shape {}, got {}", shape, op.input(i).shape());
  }
  for (const std::int64_t key : options.descending_keys) {
    if (key < 0 || key >= op.input_count())
      fail<ArgumentError>("'descending_keys' must be from 0 to {}, the last of the keys, got {}", op.input_count() - 1,
                          key);
  }
  op.add_output(DType::int64, shape);
}

/// A least-significant-digit sort, whose digits are as many neighbouring keys as fit a 64-bit word.
template <class Backend>
void sort_by_keys(Backend launch, const ArgsortKeysOptions& options) {
  const Operand& out = launch->output(0);
  const int axis = resolve_axis(options.axis, out.rank());
  const auto width_of = [&](int key) { return size_of(launch->input(key).dtype); };
  std::vector<bool> descends(launch->input_count());
  for (const std::int64_t key : options.descending_keys) descends[key] = true;
  for (int end = launch->input_count(), first = end; end > 0; end = first) {
    const ScratchScope scope(*launch);
    int bytes = 0;
    while (first > 0 && bytes + width_of(first - 1) <= 8) bytes += width_of(--first);
    const Operand words = launch->scratch(bytes <= 2   ? DType::uint16
                                          : bytes <= 4 ? DType::uint32
                                                       : DType::uint64,
                                          out.shape());
    for (int key = first; key < end; ++key)
      helpers::append_keys(launch, words, launch->input(key), descends[key], key == first);
    if (end == launch->input_count()) {
      helpers::sort(launch, {words, axis, false, nullptr, &out});
      continue;
    }
    const Operand in_order = launch->scratch(words.dtype, out.shape());
    helpers::gather(launch, in_order, taken_along(launch, words, axis, out, out.shape()));
    helpers::sort(launch, {in_order, axis, false, &words, &out, &out});
  }
}

const auto& argsort_keys_op() {
  using Options = ArgsortKeysOptions;
  static const auto kOp = kernel_op<Options>(
      {.name = "argsort_keys",
       .doc = "The positions that would sort by the first key, then by the second, and so on. Stable.",
       .inputs = {{"keys", DTypeSet::reals(), InputCount::one_or_more}},
       .outputs = {"indices"},
       .options = {{"descending_keys", &Options::descending_keys,
                    "The keys that run downwards, by their places among the inputs."},
                   {"axis", &Options::axis, "The axis to order along."}},
       .infer = infer_argsort_keys},
      [](auto launch, const Options& options) { sort_by_keys(launch, options); });
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::order_ops() {
  return {quantile_op(), median_op(), ragged_quantile_op(), rankdata_op(), argsort_keys_op()};
}

NDArray quantile(const NDArray& x, const QuantileOptions& options, const Call& call) {
  return only(quantile_op()({x}, options, call));
}
NDArray median(const NDArray& x, const MedianOptions& options, const Call& call) {
  return only(median_op()({x}, options, call));
}
NDArray ragged_quantile(const NDArray& x, const NDArray& offsets, const RaggedQuantileOptions& options,
                        const Call& call) {
  return only(ragged_quantile_op()({x, offsets}, options, call));
}
NDArray rankdata(const NDArray& x, const RankdataOptions& options, const Call& call) {
  return only(rankdata_op()({x}, options, call));
}
NDArray argsort_keys(const Arrays& keys, const ArgsortKeysOptions& options, const Call& call) {
  return only(argsort_keys_op()(keys, options, call));
}

}  // namespace ndops
