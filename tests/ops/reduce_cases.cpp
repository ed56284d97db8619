#include <algorithm>
#include <numeric>

#include "tests/ops/cases.hpp"

namespace tests {
namespace {

using Rule = std::function<Number(const Numbers&, DType, const Settings&)>;

DType same(DType dtype) { return dtype; }

Tensors reduced(const Tensor& x, const Settings& settings, DType dtype, const Rule& rule) {
  const Extents axes = settings.axes_of(x.rank());
  Tensor result{dtype, {}, {}};
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) result.shape.push_back(x.shape[axis]);
    else if (settings.flag("keep_dims")) result.shape.push_back(1);
  }
  for (const Extents& tad : sub_arrays(x.shape, axes)) {
    Numbers values;
    for (const std::int64_t at : tad) {
      if (settings.flag("skip_nan") && std::isnan(x.values[at])) continue;
      values.push_back(settings.dtype() || is_floating(dtype) ? converted(x.values[at], x.dtype, dtype) : x.values[at]);
    }
    result.values.push_back(rounded(rule(values, dtype, settings), dtype));
  }
  return {result};
}

template <class Operator>
Rule folded(Number neutral, Operator op) {
  return [=](const Numbers& x, DType dtype, const Settings&) {
    return std::accumulate(x.begin(), x.end(), neutral, [&](Number a, Number b) -> Number {
      return is_floating(dtype) ? op(a, b) : wrapped(op(low_bits(a), low_bits(b)), dtype);
    });
  };
}

Rule plainly(Number (*f)(const Numbers&)) {
  return [f](const Numbers& x, DType, const Settings&) { return f(x); };
}

Number sum_of(const Numbers& x, const std::function<Number(Number)>& f) {
  return std::transform_reduce(x.begin(), x.end(), Number{0}, std::plus(), f);
}
Number mean(const Numbers& x) { return sum_of(x, std::identity()) / x.size(); }
Number nonzeros(const Numbers& x) {
  return sum_of(x, [](Number v) { return v != 0; });
}
Number maximum(const Numbers& x) { return x.empty() ? NAN : std::ranges::max(x, precedes); }
Number minimum(const Numbers& x) { return std::isnan(maximum(x)) ? NAN : std::ranges::min(x); }

Number variance(Numbers x, DType /*dtype*/, const Settings& settings) {
  std::ranges::transform(x, x.begin(), [first = x.empty() ? 0 : x[0]](Number v) { return v - first; });
  const Number centre = mean(x);
  return sum_of(x, [&](Number v) { return (v - centre) * (v - centre); }) /
         std::max<Number>(x.size() - settings.number("ddof"), 0);
}

Number logsumexp(const Numbers& x) {
  const Number top = x.empty() ? -INFINITY : maximum(x);
  return std::isfinite(top) ? top + std::log(sum_of(x, [&](Number v) { return std::exp(v - top); })) : top;
}

nd::ReduceOptions options_for(const Settings& s, nd::ReduceOptions /*kind*/) {
  return {s.axes(), s.flag("keep_dims"), s.flag("skip_nan")};
}
nd::ReduceSumOptions options_for(const Settings& s, nd::ReduceSumOptions /*kind*/) {
  return {s.axes(), s.flag("keep_dims"), s.dtype(), s.flag("skip_nan")};
}
nd::ReduceVarianceOptions options_for(const Settings& s, nd::ReduceVarianceOptions /*kind*/) {
  return {s.axes(), s.flag("keep_dims"), s.integer("ddof"), s.flag("skip_nan")};
}

/// `known` is the result for {1, 0, 2, 5}.
template <class Options>
OpCases reduction(const std::string& op, nd::NDArray (*typed)(const nd::NDArray&, const Options&, const nd::Call&),
                  DType (*result_dtype)(DType), const Rule& rule, Data data, Number known, Tolerance tolerance = {}) {
  OpCases cases{
      .op = op,
      .reference = [=](auto& in,
                       auto& s) { return reduced(in[0], s, s.dtype().value_or(result_dtype(in[0].dtype)), rule); },
      .typed = [typed](auto& in, auto& s,
                       auto& call) { return nd::Arrays{typed(in[0], options_for(s, Options()), call)}; },
      .data = {data},
      .tolerance = tolerance,
      .samples = joined({over_axes(), {{{{4, 5, 6}}, {{"axes", 1}, {"keep_dims", true}}}}}),
      .large = {{{{70001}}},
                {{{3000, 33}}, {{"axes", 0}}},
                {{{66000, 2}}, {{"axes", 1}}},
                {{{300, 77}}, {{"axes", 1}}}},
      .known = {{{floats({1, 0, 2, 5})}, {}, {tensor(result_dtype(DType::float32), {known}, Extents{})}}},
      .refusals = {{{blank({2, 3})}, {{"axes", 2}}, typeid(nd::AxisError), {"'axes'", "2"}}}};
  if (op == "reduce_sum") cases.large = large_reductions(3);
  const auto skipping = [](const Extents& shape, int axis) {
    return Sample{.shapes = {shape}, .attributes = {{"axes", axis}, {"skip_nan", true}}, .data = {Data::gaps}};
  };
  cases.samples.push_back(skipping({9, 3, 4}, 1));
  if (op != "reduce_prod") cases.large.insert(cases.large.end(), {skipping({2, 40001}, 1), skipping({2000, 33}, 0)});
  cases.known.push_back({{floats({1, NAN, 0, 2, 5})}, {{"skip_nan", true}}, cases.known[0].outputs});
  if (result_dtype == same)
    cases.refusals.push_back({{blank({2, 0})}, {}, typeid(nd::ShapeError), {"'axes'", "[2, 0]"}});
  else cases.samples.push_back({{{3, 0}}, {{"axes", 1}}});
  if constexpr (std::same_as<Options, nd::ReduceVarianceOptions>)
    cases.samples.push_back({{{5, 3}}, {{"axes", 0}, {"ddof", 1}}});
  if constexpr (std::same_as<Options, nd::ReduceSumOptions>) {
    for (const DType dtype : {DType::boolean, DType::int8, DType::uint32})
      cases.samples.push_back({{{9, 3}}, {{"axes", 0}, {"dtype", dtype}}});
    cases.known.push_back({{tensor(DType::float16, {2048, 3})},
                           {{"dtype", "float32"}},
                           {floats({op == "reduce_sum" ? 2051.0L : 6144}, Extents{})}});
  }
  return cases;
}

OpCases normalising(const char* op,
                    nd::NDArray (*typed)(const nd::NDArray&, const nd::SoftmaxOptions&, const nd::Call&),
                    bool logarithm) {
  const auto reference = [logarithm](const Tensors& in, const Settings& settings) {
    Tensor result = blank(in[0].shape, floating(in[0].dtype));
    for (const Extents& slice : sub_arrays(in[0].shape, {in[0].axis(settings.axis())})) {
      Numbers x;
      for (const std::int64_t at : slice) x.push_back(converted(in[0].values[at], in[0].dtype, result.dtype));
      if (x.empty()) continue;
      const Number top = maximum(x), total = sum_of(x, [&](Number v) { return std::exp(v - top); });
      for (std::size_t i = 0; i < x.size(); ++i) {
        result.values[slice[i]] =
            rounded(logarithm ? x[i] - top - std::log(total) : std::exp(x[i] - top) / total, result.dtype);
      }
    }
    return Tensors{result};
  };
  const auto shown = [&](Number p) { return logarithm ? std::log(p) : p; };
  return {.op = op,
          .reference = reference,
          .typed = [typed](auto& in, auto& s, auto& call) { return nd::Arrays{typed(in[0], {s.axis()}, call)}; },
          .tolerance = {128, logarithm ? 1 : 1e-12},
          .samples = along_axes(),
          .large = {{{{30, 1001}}},
                    {{{2, 140001}}},
                    {{{540001}}},
                    {{{1100, 9}}},
                    {{{700, 40}}, {{"axis", 0}}},
                    {{{1030, 16}}},
                    {{{1025, 127}}},
                    {{{2, 21, 500}}, {{"axis", 1}}},
                    {{{200, 30, 3}}, {{"axis", 1}}}},
          .known = {{{floats({1e6, -INFINITY, 1e6})}, {}, {floats({shown(0.5), shown(0), shown(0.5)})}},
                    {{floats({-INFINITY, -INFINITY})}, {}, {floats({NAN, NAN})}}},
          .refusals = bad_axes()};
}

}  // namespace

std::vector<OpCases> reduce_cases() {
  const auto truth = [](DType) { return DType::boolean; };
  const auto stdev = [](const Numbers& x, DType dtype, const Settings& s) { return std::sqrt(variance(x, dtype, s)); };
  const auto norm = [](const Numbers& x) { return std::sqrt(sum_of(x, [](Number v) { return v * v; })); };
  constexpr Tolerance kOfASum{128, 1};
  // The CPU adds up to 4,096 squares in a row. If they are equal, each may round the same way; the root halves that.
  constexpr Tolerance kOfANorm{128, 1, 1024};
  return {
      reduction("reduce_sum", nd::reduce_sum, widened, folded(0, std::plus()), Data::summands, 8),
      reduction("reduce_prod", nd::reduce_prod, widened, folded(1, std::multiplies()), Data::factors, 0),
      reduction("reduce_min", nd::reduce_min, same, plainly(minimum), Data::awkward, 0),
      reduction("reduce_max", nd::reduce_max, same, plainly(maximum), Data::awkward, 5),
      reduction("reduce_mean", nd::reduce_mean, floating, plainly(mean), Data::few_distinct, 2, kOfASum),
      reduction("reduce_variance", nd::reduce_variance, floating, variance, Data::narrow_range, 3.5, {2048}),
      reduction("reduce_stdev", nd::reduce_stdev, floating, stdev, Data::summands, 1.87082869, {2048}),
      reduction("reduce_norm2", nd::reduce_norm2, floating, plainly(norm), Data::summands, 5.47722558, kOfANorm),
      reduction("reduce_logsumexp", nd::reduce_logsumexp, floating, plainly(logsumexp), Data::awkward, 5.07217242,
                kOfASum),
      reduction("reduce_all", nd::reduce_all, truth, plainly([](auto& x) -> Number { return nonzeros(x) == x.size(); }),
                Data::sparse, 0),
      reduction("reduce_any", nd::reduce_any, truth, plainly([](auto& x) -> Number { return nonzeros(x) > 0; }),
                Data::sparse, 1),
      reduction(
          "count_nonzero", nd::count_nonzero, [](DType) { return DType::int64; }, plainly(nonzeros), Data::sparse, 3),
      normalising("softmax", nd::softmax, false),
      normalising("log_softmax", nd::log_softmax, true),
  };
}

}  // namespace tests
