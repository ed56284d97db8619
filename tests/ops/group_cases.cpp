#include <map>

#include "tests/ops/aggregates.hpp"

namespace tests {
namespace {

std::vector<Extents> members(const Tensor& ids, const Settings& settings) {
  std::vector<Extents> groups(settings.integer("count"));
  for (std::int64_t i = 0; i < std::ssize(ids.values); ++i) {
    if (ids.values[i] >= 0) groups[low_bits(ids.values[i])].push_back(i);
  }
  return groups;
}

Tensors grouped(const Tensors& in, const Settings& settings) {
  Numbers order, offsets{0};
  for (const Extents& group : members(in[0], settings)) {
    order.insert(order.end(), group.begin(), group.end());
    offsets.push_back(order.size());
  }
  return {longs(order), longs(offsets)};
}

Tensors runs_of(const Tensors& in, const Settings& /*settings*/) {
  const Numbers& x = in[0].values;
  Numbers values, offsets;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (i > 0 && !precedes(x[i], x[i - 1]) && !precedes(x[i - 1], x[i])) continue;
    values.push_back(x[i]);
    offsets.push_back(i);
  }
  offsets.push_back(x.size());
  return {tensor(in[0].dtype, values), longs(offsets)};
}

Tensors counted(const Tensors& in, const Settings& settings) {
  const Tensors all = cases_of("unique").reference(in, settings);
  return {all[0], all[3]};
}

Tensors repeated(const Tensors& in, const Settings& settings) {
  const int axis = in[0].axis(settings.integer("axis"));
  Extents sources, shape = in[0].shape;
  for (std::int64_t i = 0; i < shape[axis]; ++i) sources.insert(sources.end(), low_bits(in[1].at({i})), i);
  shape[axis] = std::ssize(sources);
  return {Tensor::generate(in[0].dtype, shape, [&](Extents at) {
    at[axis] = sources[at[axis]];
    return in[0].at(at);
  })};
}

/// For each query, the positions of the keys that equal it.
std::vector<Extents> matches(const Tensor& keys, const Tensor& queries, std::size_t most) {
  std::map<Number, Extents> positions;
  for (std::int64_t i = 0; i < std::ssize(keys.values); ++i) {
    if (!std::isnan(keys.values[i]) && positions[keys.values[i]].size() < most) positions[keys.values[i]].push_back(i);
  }
  std::vector<Extents> found;
  for (const Number query : queries.values) found.push_back(std::isnan(query) ? Extents() : positions[query]);
  return found;
}

Tensors contained(const Tensors& in, const Settings& /*settings*/) {
  Tensor result{DType::boolean, in[0].shape, {}};
  for (const Extents& found : matches(in[1], in[0], 1)) result.values.push_back(found.size());
  return {result};
}

Tensors first_matches(const Tensors& in, const Settings& /*settings*/) {
  Tensor result{DType::int64, in[1].shape, {}};
  for (const Extents& found : matches(in[0], in[1], 1)) result.values.push_back(found.empty() ? -1 : found[0]);
  return {result};
}

Tensors pairs(const Tensors& in, const Settings& /*settings*/) {
  Numbers left, right;
  const std::vector<Extents> found = matches(in[1], in[0], SIZE_MAX);
  for (std::size_t i = 0; i < found.size(); ++i) {
    left.insert(left.end(), found[i].size(), i);
    right.insert(right.end(), found[i].begin(), found[i].end());
  }
  return {longs(left), longs(right)};
}

Sample in_groups(const Extents& shape, std::int64_t count, nd::Attributes attributes = {}) {
  attributes.push_back({"count", count});
  return {{shape, {shape[0]}}, attributes, {}, count};
}

Samples aggregates(Sample sample) {
  sample.data = {Settings(sample.attributes).flag("skip_negative") ? Data::indices : Data::bins};
  return for_each_aggregate(sample);
}

std::vector<Refusal> bad_ids() {
  std::vector<Refusal> refusals{
      {{blank({2}), longs({0})}, {{"count", 1}}, typeid(nd::ShapeError), {"'ids'", "[2]", "[1]"}},
      {{blank({1}), longs({0})}, {{"count", -1}}, typeid(nd::ArgumentError), {"'count'", "-1"}}};
  for (const char* kind : {"sum", "max", "mean"}) {
    for (const auto& [id, count] : {std::pair(3, 3), {-1, 3}, {0, 0}}) {
      refusals.push_back({{blank({1}), longs({static_cast<Number>(id)})},
                          {{"count", count}, {"reduction", kind}},
                          typeid(nd::IndexError),
                          {"got " + std::to_string(id)}});
    }
  }
  return refusals;
}

}  // namespace

std::vector<OpCases> group_cases() {
  const Tensor odd = floats({NAN, -NAN, 2, -0.0, 0, 2});
  const nd::Attributes skipping{{"skip_nan", true}, {"skip_negative", true}, {"correction", 1}};
  const std::vector<Data> narrow{Data::narrow_range};
  return {
      {.op = "group",
       .reference = grouped,
       .typed =
           [](auto& in, auto& s, auto& call) {
             const auto [order, offsets] = nd::group(in[0], {s.integer("count")}, call);
             return nd::Arrays{order, offsets};
           },
       .data = {Data::bins},
       .samples = {{{{60}}, {{"count", 9}}, {}, 7}, {{{0}}, {{"count", 3}}}, {{{0}}, {{"count", 0}}}},
       .large = {{{{40000}}, {{"count", 200}}, {}, 200}, {{{20000}}, {{"count", 70000}}, {}, 70000}},
       .known = {{{longs({1, 0, 1})}, {{"count", 3}}, {longs({1, 0, 2}), longs({0, 1, 3, 3})}}},
       .refusals = {{{longs({3})}, {{"count", 3}}, typeid(nd::IndexError), {"got 3"}},
                    {{longs({-1})}, {{"count", 3}}, typeid(nd::IndexError), {"got -1"}},
                    {{longs({0}, {{1, 1}})}, {{"count", 3}}, typeid(nd::ShapeError), {"'ids'", "rank 1"}}}},

      {.op = "group_reduce",
       .reference = [](auto& in, auto& s) { return Tensors{aggregate_slices(in[0], members(in[1], s), s)}; },
       .typed =
           [](auto& in, auto& s, auto& call) {
             const nd::GroupReduceOptions options{s.integer("count"), s.choice("reduction", nd::Aggregate::sum),
                                                  s.flag("skip_negative"), s.integer("correction"), s.flag("skip_nan")};
             return nd::Arrays{nd::group_reduce(in[0], in[1], options, call)};
           },
       .data = {Data::summands, Data::bins},
       .tolerance = kOfAnAggregate,
       .samples = joined({aggregates(in_groups({20, 2, 2}, 9)),
                          aggregates(in_groups({40}, 7, skipping)),
                          {in_groups({0}, 2), in_groups({0}, 0), in_groups({0}, 2, {{"reduction", "min"}}),
                           in_groups({0, 2}, 2, {{"reduction", "mean"}})}}),
       .large = joined({aggregates(in_groups({20000}, 100)), aggregates(in_groups({9000, 3}, 6000, skipping))}),
       .known = {{{floats({1, 2, 4}), longs({2, 0, 2})}, {{"count", 3}}, {floats({2, 0, 5})}},
                 {{floats({1, 2, 4}), longs({2, -1, 2})},
                  {{"count", 3}, {"reduction", "mean"}, {"skip_negative", true}},
                  {floats({NAN, NAN, 2.5})}}},
       .refusals = bad_ids()},

      {.op = "runs",
       .reference = runs_of,
       .typed =
           [](auto& in, auto&, auto& call) {
             const auto [values, offsets] = nd::runs(in[0], {}, call);
             return nd::Arrays{values, offsets};
           },
       .samples = {{{{50}}}, {{{1}}}, {{{0}}}},
       .large = {{{{70001}}}},
       .known = {{{odd}, {}, {floats({NAN, 2, 0, 2}), longs({0, 2, 3, 5, 6})}}},
       .refusals = {{{blank({2, 2})}, {}, typeid(nd::ShapeError), {"'x'", "rank 1"}}}},

      {.op = "unique_values",
       .reference = [](auto& in, auto& s) { return Tensors{counted(in, s)[0]}; },
       .typed = [](auto& in, auto&, auto& call) { return nd::Arrays{nd::unique_values(in[0], {}, call)}; },
       .samples = {{{{}}}, {{{7, 9}}}, {{{0, 2}}}},
       .known = {{{odd}, {}, {floats({0, 2, NAN})}}}},

      {.op = "unique_counts",
       .reference = counted,
       .typed =
           [](auto& in, auto&, auto& call) {
             const auto [values, counts] = nd::unique_counts(in[0], {}, call);
             return nd::Arrays{values, counts};
           },
       .samples = {{{{}}}, {{{7, 9}}}, {{{0, 2}}}},
       .large = {{{{200, 201}}}},
       .known = {{{odd}, {}, {floats({0, 2, NAN}), longs({2, 2, 2})}}}},

      {.op = "repeat",
       .reference = repeated,
       .typed =
           [](auto& in, auto& s, auto& call) {
             return nd::Arrays{
                 nd::repeat(in[0], in[1], {s.integer("axis"), s.template optional<std::int64_t>("length")}, call)};
           },
       .data = {Data::spread, Data::counts},
       .waits_without = "length",
       .samples = {{{{9}, {9}}, {{"length", 30}}, {}, 30},
                   {{{2, 5, 3}, {5}}, {{"axis", 1}}, {}, 7},
                   {{{4}, {}}, {}, {}, 3},
                   {{{4}, {4}}, {}, {}, 0},
                   {{{0}, {0}}, {{"length", 0}}, {}, 0}},
       .large = {{{{3000}, {3000}}, {{"length", 70000}}, {}, 70000},
                 {{{30000}, {30000}}, {}, {}, 900},
                 {{{50, 9}, {50}}, {}, {}, 5000}},
       .known = {{{floats({7, 5, 3}), longs({2, 0, 1})}, {}, {floats({7, 7, 3})}}},
       .refusals = {{{blank({2}), longs({3, -1})}, {}, typeid(nd::IndexError), {"-1"}},
                    {{blank({2}), longs({3, -1})}, {{"length", 2}}, typeid(nd::IndexError), {"'counts'"}},
                    {{blank({2, 2}), longs({3, 1})}, {{"length", 3}}, typeid(nd::IndexError), {"3", "4"}},
                    {{blank({2}), longs({3, 1})}, {{"length", 0}}, typeid(nd::IndexError), {"0", "4"}},
                    {{blank({4}), longs({1LL << 62, 1LL << 62, 1LL << 62, 1LL << 62})},
                     {},
                     typeid(nd::IndexError),
                     {"'counts'"}},
                    {{blank({2}), longs({1, 1, 1})}, {}, typeid(nd::ShapeError), {"'counts'", "[2]", "[3]"}}}},

      {.op = "isin",
       .reference = contained,
       .typed = [](auto& in, auto&, auto& call) { return nd::Arrays{nd::isin(in[0], in[1], {}, call)}; },
       .samples = {{{{6, 9}, {4, 5}}}, {{{}, {}}}, {{{3}, {0}}}, {{{0}, {3}}}},
       .large = {{{{30000}, {1000}}, {}, {}, 1, narrow}, {{{900}, {70000}}}},
       .known = {{{odd, floats({NAN, 0})}, {}, {tensor(DType::boolean, {0, 0, 0, 1, 1, 0})}},
                 {{longs({(1LL << 53) + 1, 1LL << 53}), floats({0x1p53})}, {}, {tensor(DType::boolean, {0, 1})}}}},

      {.op = "index_of",
       .reference = first_matches,
       .typed = [](auto& in, auto&, auto& call) { return nd::Arrays{nd::index_of(in[0], in[1], {}, call)}; },
       .samples = {{{{30}, {4, 9}}}, {{{1}, {}}}, {{{0}, {3}}}, {{{3}, {0}}}},
       .large = {{{{1000}, {30000}}, {}, {}, 1, narrow}, {{{70000}, {900}}}},
       .known = {{{odd, floats({2, NAN, 0, 7})}, {}, {longs({2, -1, 3, -1})}},
                 {{longs({-1, 5}), tensor(DType::uint64, {UINT64_MAX, 5})}, {}, {longs({-1, 1})}}},
       .refusals = {{{blank({2, 2}), blank({1})}, {}, typeid(nd::ShapeError), {"'keys'", "rank 1"}}}},

      {.op = "inner_join",
       .reference = pairs,
       .typed =
           [](auto& in, auto&, auto& call) {
             const auto [left, right] = nd::inner_join(in[0], in[1], {}, call);
             return nd::Arrays{left, right};
           },
       .samples = {{{{20}, {30}}}, {{{0}, {3}}}, {{{3}, {0}}}},
       .large = {{{{9000}, {20}}, {}, {}, 1, narrow}, {{{9}, {9000}}}},
       .known = {{{floats({7, NAN, 5}), floats({5, 7, NAN, 7})}, {}, {longs({0, 0, 2}), longs({1, 3, 0})}}},
       .refusals = {{{blank({1}), blank({2, 2})}, {}, typeid(nd::ShapeError), {"'right'", "rank 1"}}}},
  };
}

}  // namespace tests
