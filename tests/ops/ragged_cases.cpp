#include <numeric>

#include "tests/ops/aggregates.hpp"

namespace tests {
namespace {

std::vector<Extents> sorted_rows(const Tensors& in, bool descending, bool skip_nan = false) {
  std::vector<Extents> rows = rows_at(in[1]);
  const auto before = [&](Number a, Number b) {
    return !descending ? precedes(a, b) : skip_nan ? precedes(-a, -b) : precedes(b, a);
  };
  for (Extents& row : rows) std::ranges::stable_sort(row, before, [&](std::int64_t i) { return in[0].values[i]; });
  return rows;
}

/// The elements and their positions. With `k`, each row is cut or padded to that many.
Tensors in_order(const Tensors& in, const Settings& settings) {
  const auto k = settings.optional<std::int64_t>("k");
  const Extents shape = k ? Extents{in[1].shape[0] - 1, *k} : in[0].shape;
  Tensors results{{in[0].dtype, shape, {}}, {settings.index_dtype(), shape, {}}};
  for (Extents& row :
       sorted_rows(in, k ? settings.flag("largest", true) : settings.flag("descending"), settings.flag("skip_nan"))) {
    row.resize(k.value_or(row.size()), -1);
    for (const std::int64_t position : row) {
      results[0].values.push_back(position < 0 ? 0 : in[0].values[position]);
      results[1].values.push_back(position);
    }
  }
  return results;
}

/// Calls `f` with the positions in `x.values` of each column of each row.
void for_each_column(const Tensors& in, const std::function<void(Extents)>& f) {
  const std::int64_t width = product({in[0].shape.begin() + 1, in[0].shape.end()});
  for (Extents& row : rows_at(in[1])) {
    for (std::int64_t& position : row) position *= width;
    for (std::int64_t column = 0; column < width; ++column) {
      f(row);
      for (std::int64_t& position : row) ++position;
    }
  }
}

Tensors scanned(const Tensors& in, const Settings& settings) {
  const nd::Aggregate kind = settings.choice("reduction", nd::Aggregate::sum);
  Tensor result = blank(in[0].shape, aggregate_dtype(kind, in[0].dtype));
  const DType wide = is_floating(result.dtype) ? DType::float64 : result.dtype;
  const bool exclusive = settings.flag("exclusive");
  for_each_column(in, [&](Extents column) {
    if (settings.flag("reverse")) std::ranges::reverse(column);
    Number running = aggregate(kind, {}, wide, settings);
    for (const std::int64_t at : column) {
      const Number before = std::exchange(running, aggregate(kind, {running, in[0].values[at]}, wide, settings));
      result.values[at] = converted(exclusive ? before : running, wide, result.dtype);
    }
  });
  return {result};
}

Tensors normalised(const Tensors& in, const Settings& /*settings*/) {
  Tensor result = blank(in[0].shape, floating(in[0].dtype));
  const auto element = [&](std::int64_t at) { return rounded(in[0].values[at], result.dtype); };
  for_each_column(in, [&](const Extents& column) {
    if (column.empty()) return;
    const Number top = element(std::ranges::max(column, precedes, element));
    Number total = 0;
    for (const std::int64_t at : column) total += result.values[at] = std::exp(element(at) - top);
    for (const std::int64_t at : column) result.values[at] = rounded(result.values[at] / total, result.dtype);
  });
  return {result};
}

Sample rows_of(const Extents& shape, std::int64_t rows, const nd::Attributes& attributes = {}) {
  return {{shape, {rows + 1}}, attributes, {}, shape[0]};
}

Samples small(const nd::Attributes& more = {}) {
  return {rows_of({70}, 9, more), rows_of({5}, 20, more), rows_of({0}, 2, more), rows_of({0}, 0, more)};
}

/// Rows of about 3, 30, 1,000 and 30,000 elements, and far more rows than elements.
Samples large(const nd::Attributes& more = {}) {
  return {rows_of({20000}, 7000, more), rows_of({20000}, 600, more), rows_of({30000}, 30, more),
          rows_of({70001}, 2, more), rows_of({900}, 30000, more)};
}

Samples folds(Sample sample, nd::Aggregate last) {
  sample.data = {Data::offsets};
  return for_each_aggregate(sample, last);
}

std::vector<Refusal> bad_offsets(const nd::Attributes& more = {}) {
  return {{{blank({3}), longs({1, 3})}, more, typeid(nd::IndexError), {"start at 0", "got 1"}},
          {{blank({3}), longs({0, 2})}, more, typeid(nd::IndexError), {"end at 3", "got 2"}},
          {{blank({3}), longs({0, 1LL << 40, 3})}, more, typeid(nd::IndexError), {"decrease", "1099511627776"}},
          {{blank({3}), longs({0, INT64_MIN, 3})}, more, typeid(nd::IndexError), {"decrease"}},
          {{blank({3}), longs({0})}, more, typeid(nd::IndexError), {"end at 3"}},
          {{blank({0}), longs({0, 5})}, more, typeid(nd::IndexError), {"end at 0", "got 5"}},
          {{blank({0}), longs({3})}, more, typeid(nd::IndexError), {"got 3"}},
          {{blank({3}), longs({})}, more, typeid(nd::ShapeError), {"'offsets'"}},
          {{blank({3}), floats({0, 3})}, more, typeid(nd::DTypeError), {"'offsets'", "float32"}},
          {{blank({}), longs({0, 1})}, more, typeid(nd::ShapeError), {"'x'", "rank 1"}}};
}

}  // namespace

std::vector<OpCases> ragged_cases() {
  using enum nd::Aggregate;
  const std::vector<Data> data{Data::awkward, Data::offsets};
  const Tensors x{floats({3, 1, NAN, 4, 2}), longs({0, 2, 2, 5})};
  const nd::Attributes down{{"descending", true}};
  return {
      {.op = "ragged_sort",
       .reference = [](auto& in, auto& s) { return Tensors{in_order(in, s)[0]}; },
       .typed = [](auto& in, auto& s,
                   auto& call) { return nd::Arrays{nd::ragged_sort(in[0], in[1], {s.flag("descending")}, call)}; },
       .data = data,
       .samples = joined({small(), {rows_of({70}, 9, down)}}),
       .large = large(),
       .known = {{x, {}, {floats({1, 3, 2, 4, NAN})}}},
       .refusals = bad_offsets()},

      {.op = "ragged_argsort",
       .reference = [](auto& in, auto& s) { return Tensors{in_order(in, s)[1]}; },
       .typed =
           [](auto& in, auto& s, auto& call) {
             return nd::Arrays{nd::ragged_argsort(in[0], in[1], {s.flag("descending"), s.index_dtype()}, call)};
           },
       .data = data,
       .samples = joined({small(), {rows_of({70}, 9, {{"index_dtype", "int32"}})}}),
       .large = large(down),
       .known = {{x, down, {longs({0, 1, 2, 3, 4})}}},
       .refusals = bad_offsets()},

      {.op = "ragged_top_k",
       .reference = in_order,
       .typed =
           [](auto& in, auto& s, auto& call) {
             const auto [values, indices] = nd::ragged_top_k(
                 in[0], in[1], {s.integer("k"), s.flag("largest", true), s.index_dtype(), s.flag("skip_nan")}, call);
             return nd::Arrays{values, indices};
           },
       .data = data,
       .samples = joined({small({{"k", 3}}),
                          {rows_of({70}, 4, {{"k", 40}, {"skip_nan", true}}), rows_of({70}, 4, {{"k", 0}}),
                           rows_of({70}, 9, {{"k", 9}, {"skip_nan", true}}),
                           rows_of({70}, 9, {{"k", 2}, {"largest", false}, {"index_dtype", "int32"}})}}),
       .large = joined({large({{"k", 3}}),
                        {rows_of({30000}, 30, {{"k", 32}}), rows_of({30000}, 30, {{"k", 33}, {"largest", false}})}}),
       .known = {{x, {{"k", 2}}, {floats({3, 1, 0, 0, NAN, 4}, {{3, 2}}), longs({0, 1, -1, -1, 2, 3}, {{3, 2}})}},
                 {x, {{"k", 1}, {"skip_nan", true}}, {floats({3, 0, 4}, {{3, 1}}), longs({0, -1, 3}, {{3, 1}})}}},
       .refusals = bad_offsets({{"k", 2}})},

      {.op = "ragged_scan",
       .reference = scanned,
       .typed =
           [](auto& in, auto& s, auto& call) {
             const nd::RaggedScanOptions options{s.choice("reduction", sum), s.flag("exclusive"), s.flag("reverse")};
             return nd::Arrays{nd::ragged_scan(in[0], in[1], options, call)};
           },
       .data = {Data::summands, Data::offsets},
       .samples = joined({small({{"reverse", true}}), folds(rows_of({30, 2, 2}, 5, {{"exclusive", true}}), max)}),
       .large = joined({large(),
                        folds(rows_of({20000}, 4, {{"reverse", true}, {"exclusive", true}}), max),
                        {rows_of({900, 37}, 40), rows_of({9000, 2}, 3, {{"reverse", true}})}}),
       .known = {{x, {}, {floats({3, 4, NAN, NAN, NAN})}},
                 {x,
                  {{"reduction", "min"}, {"reverse", true}, {"exclusive", true}},
                  {floats({1, INFINITY, 2, 2, INFINITY})}},
                 {{floats({0x1p99, INFINITY, 1, 2}), longs({0, 2, 4})}, {}, {floats({0x1p99, INFINITY, 1, 3})}}},
       .refusals = bad_offsets()},

      {.op = "ragged_reduce",
       .reference = [](auto& in, auto& s) { return Tensors{aggregate_slices(in[0], rows_at(in[1]), s)}; },
       .typed =
           [](auto& in, auto& s, auto& call) {
             const nd::RaggedReduceOptions options{s.choice("reduction", sum), s.integer("correction"),
                                                   s.flag("skip_nan")};
             return nd::Arrays{nd::ragged_reduce(in[0], in[1], options, call)};
           },
       .data = {Data::summands, Data::offsets},
       .tolerance = kOfAnAggregate,
       .samples = joined({small(),
                          folds(rows_of({30, 2, 2}, 7), stdev),
                          {rows_of({3, 0}, 2)},
                          folds(rows_of({30}, 9, {{"skip_nan", true}, {"correction", 1}}), stdev)}),
       .large = joined({large(), folds(rows_of({20000}, 9), stdev), {rows_of({900, 37}, 40), rows_of({9000, 2}, 3)}}),
       .known = {{x, {}, {floats({4, 0, NAN})}},
                 {x, {{"reduction", "max"}}, {floats({3, -INFINITY, NAN})}},
                 {x, {{"reduction", "max"}, {"skip_nan", true}}, {floats({3, NAN, 4})}},
                 {x, {{"reduction", "variance"}, {"correction", 1}, {"skip_nan", true}}, {floats({2, NAN, 2})}}},
       .refusals = bad_offsets()},

      {.op = "ragged_softmax",
       .reference = normalised,
       .typed = [](auto& in, auto&, auto& call) { return nd::Arrays{nd::ragged_softmax(in[0], in[1], {}, call)}; },
       .data = data,
       .tolerance = {128, 1e-12},
       .samples = joined({small(), {rows_of({30, 2, 2}, 7)}}),
       .large = joined({large(), {rows_of({900, 37}, 40), rows_of({9000, 2}, 3)}}),
       .known = {{{floats({1e6, -INFINITY, 1e6, -7}), longs({0, 3, 4})}, {}, {floats({0.5, 0, 0.5, 1})}}},
       .refusals = bad_offsets()},
  };
}

}  // namespace tests
