#include <algorithm>
#include <map>

#include "tests/ops/cases.hpp"

namespace tests {
namespace {

Tensors searched(const Tensors& in, const Settings& settings) {
  const Tensor &sorted = in[0], &values = in[1];
  Extents rows = sorted.shape;
  rows.back() = 1;
  const bool right = settings.flag("right");
  return {Tensor::generate(DType::int64, sorted.rank() == 1 ? values.shape : broadcast(rows, values.shape),
                           [&](Extents at) {
                             const Number value = values.at(at);
                             if (at.empty()) at = {0};
                             Number count = 0;
                             for (at.back() = 0; at.back() < sorted.shape.back(); ++at.back()) {
                               const Number element = sorted.at(at);
                               count += right ? !precedes(value, element) : precedes(element, value);
                             }
                             return count;
                           })};
}

Tensors distinct(const Tensors& in, const Settings& /*settings*/) {
  std::map<Number, Extents, decltype(&precedes)> groups(precedes);
  for (std::size_t i = 0; i < in[0].values.size(); ++i) groups[in[0].values[i]].push_back(i);
  std::vector<Number> values, firsts, inverse(in[0].values.size()), counts;
  for (const auto& [value, positions] : groups) {
    for (const std::int64_t position : positions) inverse[position] = values.size();
    values.push_back(value);
    firsts.push_back(positions[0]);
    counts.push_back(positions.size());
  }
  return {tensor(in[0].dtype, values), longs(firsts), longs(inverse), longs(counts)};
}

Tensors binned(const Tensors& in, const Settings& settings) {
  Tensor counts = blank({settings.integer("length")}, DType::int64);
  for (const Number bin : in[0].values) ++counts.values[low_bits(bin)];
  return {counts};
}

}  // namespace

std::vector<OpCases> lookup_cases() {
  const Tensor rising = floats({-0.0, 1, 1, NAN});
  return {
      {.op = "searchsorted",
       .reference = searched,
       .typed = [](auto& in, auto& s,
                   auto& call) { return nd::Arrays{nd::searchsorted(in[0], in[1], {s.flag("right")}, call)}; },
       .data = {Data::sorted, Data::awkward},
       .samples = {{{{37}, {4, 9}}},
                   {{{32}, {30}}, {{"right", true}}},
                   {{{3, 10}, {3, 8}}},
                   {{{2, 1, 5}, {3, 4}}, {{"right", true}}},
                   {{{6}, {}}, {}, DType::float64},
                   {{{0}, {2}}},
                   {{{3, 0}, {3, 2}}}},
       .large = {{{{1001}, {600}}}},
       .known = {{{rising, floats({0, 1, INFINITY, NAN})}, {}, {longs({0, 1, 3, 3})}},
                 {{rising, floats({0, 1, INFINITY, NAN})}, {{"right", true}}, {longs({1, 3, 3, 4})}}},
       .refusals = {{{blank({}), blank({1})}, {}, typeid(nd::ShapeError), {"'sorted'", "rank 1"}},
                    {{blank({2, 3}), blank({4, 3})}, {}, typeid(nd::ShapeError), {"'values'", "[2, 3]", "[4, 3]"}}}},

      {.op = "unique",
       .reference = distinct,
       .typed =
           [](auto& in, auto&, auto& call) {
             const auto [values, first_indices, inverse, counts] = nd::unique(in[0], {}, call);
             return nd::Arrays{values, first_indices, inverse, counts};
           },
       .samples = {{{{}}}, {{{7, 9}}}, {{{0, 2}}}},
       .large = {{{{200, 201}}}, {{{4000}}}},
       .known = {{{floats({NAN, 2, -0.0, -NAN, 0, 2})},
                  {},
                  {floats({0, 2, NAN}), longs({2, 1, 0}), longs({2, 1, 0, 2, 0, 1}), longs({2, 2, 2})}}}},

      {.op = "bincount",
       .reference = binned,
       .typed = [](auto& in, auto& s,
                   auto& call) { return nd::Arrays{nd::bincount(in[0], {s.integer("length")}, call)}; },
       .data = {Data::bins},
       .samples = {{{{6, 11}}, {{"length", 9}}, {}, 7}, {{{0}}, {{"length", 3}}}},
       .large = {{{{70000}}, {{"length", 20000}}, {}, 20000}},
       .known = {{{longs({2, 0, 2})}, {{"length", 4}}, {longs({1, 0, 2, 0})}}},
       .refusals = {{{longs({4})}, {{"length", 4}}, typeid(nd::IndexError), {"got 4"}},
                    {{longs({0})}, {{"length", 0}}, typeid(nd::IndexError), {"extent of 0"}},
                    {{longs({-1})}, {{"length", 4}}, typeid(nd::IndexError), {"got -1"}},
                    {{longs({0})}, {{"length", -1}}, typeid(nd::ArgumentError), {"'length'"}}}},
  };
}

}  // namespace tests
