#include <numeric>

#include "tests/ops/aggregates.hpp"

namespace tests {
namespace {

using nd::Interpolation;
using nd::Ties;

std::vector<double> quantiles(const Settings& settings) {
  return settings.find("q") != nullptr ? *settings.find("q")->floats() : std::vector{0.5};
}

Number quantile_of(const Numbers& sorted, double q, Interpolation how) {
  if (sorted.empty() || std::isnan(sorted.back())) return NAN;
  const double position = q * static_cast<double>(sorted.size() - 1);
  const Number low = sorted[low_bits(std::floor(position))], high = sorted[low_bits(std::ceil(position))];
  if (how == Interpolation::nearest) return sorted[low_bits(std::rint(position))];
  if (how == Interpolation::lower || low == high) return low;
  if (how == Interpolation::higher) return high;
  const Number fraction = how == Interpolation::midpoint ? 0.5 : position - std::floor(position);
  return low * (1 - fraction) + high * fraction;
}

/// `shape` is that of the rows.
Tensor quantiles_of(const Tensor& x, const std::vector<Extents>& rows, Extents shape, const Settings& settings) {
  const std::vector<double> q = quantiles(settings);
  shape.insert(shape.begin(), std::ssize(q));
  Tensor result = blank(shape, floating(x.dtype));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Numbers sorted;
    for (const std::int64_t at : rows[row]) sorted.push_back(rounded(x.values[at], result.dtype));
    if (settings.flag("skip_nan")) std::erase_if(sorted, [](Number value) { return std::isnan(value); });
    std::ranges::sort(sorted, precedes);
    for (std::size_t i = 0; i < q.size(); ++i) {
      result.values[i * rows.size() + row] =
          rounded(quantile_of(sorted, q[i], settings.choice("interpolation", Interpolation::linear)), result.dtype);
    }
  }
  return result;
}

Tensors quantiles_along(const Tensors& in, const Settings& settings) {
  const int axis = in[0].axis(settings.axis());
  Extents shape = in[0].shape;
  shape.erase(shape.begin() + axis);
  return {quantiles_of(in[0], sub_arrays(in[0].shape, {axis}), shape, settings)};
}

Tensors medians(const Tensors& in, const Settings& settings) {
  Tensor result = quantiles_along(in, settings)[0];
  result.shape.erase(result.shape.begin());
  if (settings.flag("keep_dims")) result.shape.insert(result.shape.begin() + in[0].axis(settings.axis()), 1);
  return {result};
}

Tensors ranks(const Tensors& in, const Settings& settings) {
  Tensor result = blank(in[0].shape, DType::float64);
  const auto element = [&](std::int64_t at) { return in[0].values[at]; };
  const auto ties = static_cast<int>(settings.choice("ties", Ties::average));
  for (Extents& row : sub_arrays(in[0].shape, {in[0].axis(settings.axis())})) {
    std::ranges::stable_sort(row, precedes, element);
    for (std::size_t first = 0, end = 0, distinct = 1; first < row.size(); first = end, ++distinct) {
      while (end < row.size() && !precedes(element(row[first]), element(row[end]))) ++end;
      for (std::size_t i = first; i < end; ++i) {
        const Number twice = std::array{first + 1 + end, 2 * first + 2, 2 * end, 2 * distinct, 2 * i + 2}[ties];
        result.values[row[i]] = std::isnan(element(row[i])) ? NAN : twice / 2;
      }
    }
  }
  return {result};
}

Tensors ordered_by_keys(const Tensors& in, const Settings& settings) {
  Tensor result = blank(in[0].shape, DType::int64);
  const Extents downwards = settings.list("descending_keys").value_or(Extents());
  for (const Extents& row : sub_arrays(in[0].shape, {in[0].axis(settings.axis())})) {
    Extents order(row.size());
    std::iota(order.begin(), order.end(), 0);
    for (auto key = std::ssize(in) - 1; key >= 0; --key) {
      const bool descends = std::ranges::count(downwards, key) > 0;
      std::ranges::stable_sort(
          order, [&](Number a, Number b) { return descends ? precedes(b, a) : precedes(a, b); },
          [&](std::int64_t i) { return in[key].values[row[i]]; });
    }
    for (std::size_t i = 0; i < row.size(); ++i) result.values[row[i]] = order[i];
  }
  return {result};
}

Tensors binned(const Tensors& in, const Settings& settings) {
  const std::int64_t bins = settings.integer("bins");
  const double low = settings.real("low"), high = settings.real("high"),
               step = (high - low) / static_cast<double>(bins);
  std::vector<double> starts(bins);
  for (std::int64_t i = 0; i < bins; ++i) starts[i] = static_cast<double>(i) * step + low;
  std::vector<Numbers> weights(bins);
  for_each_index(in[0].shape, [&](const Extents& at) {
    if (const auto x = static_cast<double>(in[0].at(at)); x >= low && x <= high)
      weights[std::ranges::upper_bound(starts, x) - starts.begin() - 1].push_back(in.size() > 1 ? in[1].at(at) : 1);
  });
  const DType dtype = aggregate_dtype(nd::Aggregate::sum, in.size() > 1 ? in[1].dtype : DType::int64);
  Numbers totals;
  for (const Numbers& bin : weights) totals.push_back(aggregate(nd::Aggregate::sum, bin, dtype, settings));
  return {tensor(dtype, totals)};
}

Tensors rolled(const Tensors& in, const Settings& settings) {
  const nd::Aggregate kind = settings.choice("reduction", nd::Aggregate::mean);
  const int axis = in[0].axis(settings.axis());
  const std::int64_t window = settings.integer("window");
  Extents shape = in[0].shape;
  shape[axis] -= window - 1;
  Tensor result = blank(shape, aggregate_dtype(kind, in[0].dtype));
  const auto rows = sub_arrays(in[0].shape, {axis}), targets = sub_arrays(shape, {axis});
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Numbers x;
    for (const std::int64_t at : rows[row]) x.push_back(in[0].values[at]);
    for (std::int64_t i = 0; i < shape[axis]; ++i)
      result.values[targets[row][i]] = aggregate(kind, {x.begin() + i, x.begin() + i + window}, result.dtype, settings);
  }
  return {result};
}

/// Quarters interpolate with no rounding of the fraction.
nd::Attributes quartiles(nd::Attributes more = {}) {
  more.push_back({"q", {0.5, 0.0, 0.25, 0.75, 1.0}});
  return more;
}

Samples for_each_choice(const Sample& sample, const char* name, auto any) {
  Samples samples;
  for (const char* word : option_names(any)) samples.emplace_back(sample).attributes.push_back({name, word});
  return samples;
}

nd::Attributes bins(std::int64_t count, double low, double high) {
  return {{"bins", count}, {"low", low}, {"high", high}};
}

}  // namespace

std::vector<OpCases> statistic_cases() {
  // Between neighbours of opposite signs, float64's rounding of their gap can be large beside the result.
  constexpr Tolerance kBetween{1, 0, 1 << 16};
  constexpr Number kHuge = 0x1p1023L;
  const Tensor gappy = floats({4, NAN, 1, 4, 2});
  const nd::Attributes skipping{{"skip_nan", true}};
  const std::vector<Data> weighted{Data::narrow_range, Data::summands};
  return {
      {.op = "quantile",
       .reference = quantiles_along,
       .typed =
           [](auto& in, auto& s, auto& call) {
             const nd::QuantileOptions options{quantiles(s), s.axis(), s.choice("interpolation", Interpolation::linear),
                                               s.flag("skip_nan")};
             return nd::Arrays{nd::quantile(in[0], options, call)};
           },
       .tolerance = kBetween,
       .samples = joined(
           {{{{{3, 0}}, quartiles()}, {{{2, 6, 3}}, quartiles({{"axis", 1}})}, {{{4}}, {{"q", std::vector(40, 0.25)}}}},
            for_each_choice({{{4, 11}}, quartiles(skipping)}, "interpolation", Interpolation())}),
       .large = {{{{70001}}, quartiles(skipping)},
                 {{{40, 1100}}, quartiles(skipping)},
                 {{{300, 70}}, quartiles({{"axis", 0}})}},
       .known = {{{floats({0, 10})}, {{"q", {0.3}}}, {floats({3})}},
                 {{gappy}, {{"q", {0.0}}}, {floats({NAN})}},
                 {{floats({1, 2, 3, 4, 5, 6})}, {{"q", {0.5}}, {"interpolation", "nearest"}}, {floats({3})}},
                 {{floats({1, INFINITY, INFINITY})}, {{"q", {0.0, 0.1, 0.9}}}, {floats({1, INFINITY, INFINITY})}},
                 {{tensor(DType::float64, {-kHuge, kHuge})}, {{"q", {0.75}}}, {tensor(DType::float64, {kHuge / 2})}}},
       .refusals = {{{gappy}, {{"q", {1.5}}}, typeid(nd::ArgumentError), {"'q'", "1.5"}},
                    {{gappy}, quartiles({{"axis", 1}}), typeid(nd::AxisError), {"'axis'"}}}},

      {.op = "median",
       .reference = medians,
       .typed =
           [](auto& in, auto& s, auto& call) {
             return nd::Arrays{nd::median(in[0], {s.axis(), s.flag("skip_nan"), s.flag("keep_dims")}, call)};
           },
       .tolerance = kBetween,
       .samples = joined({along_axes(), {{{{3, 8, 2}}, {{"axis", 1}, {"keep_dims", true}, {"skip_nan", true}}}}}),
       .known = {{{gappy}, skipping, {floats({3}, Extents{})}}},
       .refusals = bad_axes()},

      {.op = "ragged_quantile",
       .reference = [](auto& in,
                       auto& s) { return Tensors{quantiles_of(in[0], rows_at(in[1]), {in[1].shape[0] - 1}, s)}; },
       .typed =
           [](auto& in, auto& s, auto& call) {
             const nd::RaggedQuantileOptions options{quantiles(s), s.choice("interpolation", Interpolation::linear),
                                                     s.flag("skip_nan")};
             return nd::Arrays{nd::ragged_quantile(in[0], in[1], options, call)};
           },
       .data = {Data::awkward, Data::offsets},
       .tolerance = kBetween,
       .samples = {{{{50}, {9}}, quartiles(), {}, 50},
                   {{{50}, {5}}, quartiles({{"interpolation", "higher"}, {"skip_nan", true}}), {}, 50},
                   {{{0}, {3}}, quartiles(), {}, 0}},
       .large = {{{{30000}, {40}}, quartiles(skipping), {}, 30000}},
       .known = {{{gappy, longs({0, 2, 2, 5})}, {{"q", {0.5}}}, {floats({NAN, NAN, 2}, {{1, 3}})}}},
       .refusals = {{{gappy, longs({0, 1LL << 40, 5})}, quartiles(), typeid(nd::IndexError), {"decrease"}}}},

      {.op = "rankdata",
       .reference = ranks,
       .typed =
           [](auto& in, auto& s, auto& call) {
             return nd::Arrays{nd::rankdata(in[0], {s.axis(), s.choice("ties", Ties::average)}, call)};
           },
       .samples = joined({along_axes(), for_each_choice({{{20, 3}}, {{"axis", 0}}}, "ties", Ties())}),
       .large = {{{{40001}}}, {{{9, 3000}}, {{"ties", "dense"}}}},
       .known = {{{gappy}, {}, {tensor(DType::float64, {3.5, NAN, 1, 3.5, 2})}},
                 {{gappy}, {{"ties", "dense"}}, {tensor(DType::float64, {3, NAN, 1, 3, 2})}}},
       .refusals = bad_axes()},

      {.op = "argsort_keys",
       .reference = ordered_by_keys,
       .typed =
           [](auto& in, auto& s, auto& call) {
             return nd::Arrays{nd::argsort_keys(in, {s.list("descending_keys").value_or(Extents()), s.axis()}, call)};
           },
       .data = {Data::few_distinct, Data::awkward},
       .samples = {{{{40}, {40}}, {{"descending_keys", 1}}},
                   {{{9}}},
                   {{{0}, {0}}},
                   {std::vector<Extents>(4, {30, 2}), {{"descending_keys", {0, 2}}, {"axis", 0}}, DType::float32}},
       .large = {{std::vector<Extents>(3, {40000}), {{"descending_keys", 1}}}},
       .known = {{{longs({1, 0, 1, 0}), floats({-0.0, 2, 0, NAN})}, {{"descending_keys", 1}}, {longs({3, 1, 0, 2})}}},
       .refusals = {{{blank({2}), blank({3})}, {}, typeid(nd::ShapeError), {"'keys'", "[2]", "[3]"}},
                    {{blank({2})}, {{"descending_keys", 1}}, typeid(nd::ArgumentError), {"'descending_keys'", "1"}}}},

      {.op = "histogram",
       .reference = binned,
       .typed =
           [](auto& in, auto& s, auto& call) {
             const nd::HistogramOptions options{s.integer("bins"), s.real("low"), s.real("high")};
             return nd::Arrays{in.size() > 1 ? nd::histogram(in[0], in[1], options, call)
                                             : nd::histogram(in[0], options, call)};
           },
       .data = {Data::awkward, Data::summands},
       .samples = {{{{7, 9}}, bins(30, -1, 2)},
                   {{{7, 9}, {9}}, bins(4, -2, 2)},
                   {{{}}, bins(1, 0, 9)},
                   {{{0}}, bins(3, 0, 1)}},
       .large = {{{{70001}}, bins(100, -50, 50)},
                 {{{300, 100}}, bins(70000, -3, 900)},
                 {{{30000}, {30000}}, bins(50, 0, 2500), {}, 1, weighted}},
       .known = {{{floats({0, 1, 2, 4, 5, NAN})}, bins(2, 0, 4), {longs({2, 2})}},
                 {{tensor(DType::float64, {0.3, 0.1 * 3})}, bins(10, 0, 1), {longs({0, 0, 1, 1, 0, 0, 0, 0, 0, 0})}}},
       .refusals = {{{gappy}, bins(0, 0, 1), typeid(nd::ArgumentError), {"'bins'", "0"}},
                    {{gappy}, bins(2, 1, 0), typeid(nd::ArgumentError), {"'high'", "'low'"}},
                    {{gappy, blank({2})}, bins(2, 0, 1), typeid(nd::ShapeError), {"'weights'", "[5]", "[2]"}}}},

      {.op = "rolling",
       .reference = rolled,
       .typed =
           [](auto& in, auto& s, auto& call) {
             const nd::RollingOptions options{s.integer("window"), s.axis(), s.choice("reduction", nd::Aggregate::mean),
                                              s.flag("skip_nan")};
             return nd::Arrays{nd::rolling(in[0], options, call)};
           },
       .data = {Data::gaps},
       .tolerance = {1},
       .samples = joined({for_each_aggregate({{{2, 11, 2}}, {{"window", 4}, {"axis", 1}}}, nd::Aggregate::mean),
                          for_each_aggregate({{{20}}, {{"window", 3}, {"skip_nan", true}}}, nd::Aggregate::mean),
                          {{{{5}}, {{"window", 5}}}, {{{5}}, {{"window", 1}}}, {{{0, 3}}, {{"window", 2}}}}}),
       .large = {{{{20000}}, {{"window", 7}}},
                 {{{2, 900}}, {{"window", 300}, {"skip_nan", true}}},
                 {{{9000}}, {{"window", 8950}, {"reduction", "max"}, {"skip_nan", true}}},
                 {{{200, 20}}, {{"window", 65}, {"axis", 0}, {"reduction", "sum"}, {"skip_nan", true}}}},
       .known = {{{floats({0x1p99, 1, 2, NAN, 3, 5})}, {{"window", 2}}, {floats({0x1p98, 1.5, NAN, NAN, 4})}}},
       .refusals =
           {{{gappy}, {{"window", 6}}, typeid(nd::ArgumentError), {"'window'", "5", "6"}},
            {{gappy}, {{"window", 2}, {"reduction", "stdev"}}, typeid(nd::ArgumentError), {"'reduction'", "stdev"}}}},
  };
}

}  // namespace tests
