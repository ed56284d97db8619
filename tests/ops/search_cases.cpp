#include <algorithm>

#include "tests/ops/cases.hpp"

namespace tests {
namespace {

Tensors nonzeros(const Tensor& x, const Settings& settings) {
  std::vector<Extents> found;
  for_each_index(x.shape, [&](const Extents& at) {
    if (x.at(at) != 0) found.push_back(at);
  });
  const Tensor count = longs({static_cast<Number>(found.size())}, Extents{});
  found.resize(settings.integer("capacity", std::ssize(found)), Extents(x.rank(), -1));
  const int rows = settings.flag("row_order", true) ? 0 : 1;
  Extents shape(2, x.rank());
  shape[rows] = std::ssize(found);
  return {
      Tensor::generate(settings.index_dtype(), shape, [&](const Extents& at) { return found[at[rows]][at[1 - rows]]; }),
      count};
}

std::int64_t first_extreme(const Tensor& x, const Extents& tad, bool maximum, bool skip_nan = false) {
  const auto signed_value = [&](std::int64_t position) { return maximum ? x.values[position] : -x.values[position]; };
  const auto loses = [&](Number a, Number b) { return skip_nan ? precedes(-b, -a) : precedes(a, b); };
  return std::ranges::max_element(tad, loses, signed_value) - tad.begin();
}

Tensors positions(const Tensor& x, const Settings& settings, bool maximum) {
  const Extents axes = settings.axes_of(x.rank());
  Tensor result{DType::int64, {}, {}};
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) result.shape.push_back(x.shape[axis]);
    else if (settings.flag("keep_dims")) result.shape.push_back(1);
  }
  for (const Extents& tad : sub_arrays(x.shape, axes))
    result.values.push_back(first_extreme(x, tad, maximum, settings.flag("skip_nan")));
  return {result};
}

Tensors marks(const Tensors& in, const Settings& settings) {
  Tensor result = blank(in[0].shape, settings.dtype().value_or(in[0].dtype));
  for (const Extents& tad : sub_arrays(in[0].shape, settings.axes_of(in[0].rank()))) {
    if (!tad.empty()) result.values[tad[first_extreme(in[0], tad, true)]] = 1;
  }
  return {result};
}

Samples masks(const std::vector<Extents>& shapes, const std::vector<std::int64_t>& capacities = {}) {
  Samples samples;
  for (std::size_t i = 0; i < 2 * shapes.size(); ++i) {
    samples.push_back({{shapes[i / 2]}, {{"row_order", i % 2 == 0}, {"index_dtype", i % 3 == 0 ? "int32" : "int64"}}});
    if (!capacities.empty()) samples.back().attributes.push_back({"capacity", capacities[i % capacities.size()]});
  }
  return samples;
}

/// NaNs are too rare to fill a row.
Sample skipping(const Extents& shape, int axis) {
  return {.shapes = {shape}, .attributes = {{"axes", axis}, {"skip_nan", true}}, .data = {Data::extremes}};
}

OpCases position_cases(const char* op, bool maximum, decltype(&nd::argmax) typed) {
  return {.op = op,
          .reference = [maximum](auto& in, auto& s) { return positions(in[0], s, maximum); },
          .typed =
              [typed](auto& in, auto& s, auto& call) {
                return nd::Arrays{typed(in[0], {s.axes(), s.flag("keep_dims"), s.flag("skip_nan")}, call)};
              },
          .samples = joined({over_axes(), {{{{4, 5, 6}}, {{"axes", 1}, {"keep_dims", true}}}}}),
          .large = joined({large_reductions(maximum ? 1 : 9),
                           {skipping({70001}, 0), skipping({900, 40}, 0), skipping({40, 900}, 1)}}),
          .known = {{{floats({2, 7, 7, 1, 1, 3}, {{2, 3}})}, {{"axes", 1}}, {maximum ? longs({1, 2}) : longs({0, 0})}},
                    {{floats({1, INFINITY, -INFINITY, -NAN, NAN})}, {}, {longs({3}, Extents{})}},
                    {{floats({-INFINITY, -INFINITY})}, {}, {longs({0}, Extents{})}},
                    {{floats({NAN, -INFINITY, -INFINITY})}, {{"skip_nan", true}}, {longs({1}, Extents{})}},
                    {{floats({-0.0, 0.0, -0.0})}, {}, {longs({0}, Extents{})}}},
          .refusals = {{{floats({NAN, NAN})}, {{"skip_nan", true}}, typeid(nd::IndexError), {"NaN"}},
                       {{blank({2, 0})}, {{"axes", 1}}, typeid(nd::ShapeError), {"'axes'", "[2, 0]"}},
                       {{blank({2, 3})}, {{"axes", {1, -1}}}, typeid(nd::AxisError), {"'axes'"}},
                       {{blank({2, 3})}, {{"axes", 2}}, typeid(nd::AxisError), {"'axes'", "2"}}}};
}

}  // namespace

std::vector<OpCases> search_cases() {
  const std::vector<Extents> small{{}, {75}, {9, 37}, {3, 4, 2, 5}, {0, 3}};
  const std::vector<Extents> large{{32767}, {32768}, {32769}, {333, 401}, {20000, 3}, {5, 6, 7, 8, 41}};
  const Tensor odd = floats({0, NAN, -0.0, 0x1p-149, 0, -2}, {{2, 3}});
  return {
      {.op = "nonzero",
       .reference = [](auto& in, auto& s) { return Tensors{nonzeros(in[0], s)[0]}; },
       .typed =
           [](auto& in, auto& s, auto& call) {
             return nd::Arrays{nd::nonzero(in[0], {s.flag("row_order", true), s.index_dtype()}, call)};
           },
       .data = {Data::sparse},
       .samples = masks(small),
       .large = masks(large),
       .known = {{{odd}, {}, {longs({0, 1, 1, 0, 1, 2}, {{3, 2}})}},
                 {{odd}, {{"row_order", false}}, {longs({0, 1, 1, 1, 0, 2}, {{2, 3}})}},
                 {{floats({5}, Extents{})}, {}, {longs({}, {{1, 0}})}}},
       .refusals =
           {{{odd}, {{"index_dtype", "float32"}}, typeid(nd::DTypeError), {"'index_dtype'", "int32", "float32"}}}},

      {.op = "nonzero_bounded",
       .reference = [](auto& in, auto& s) { return nonzeros(in[0], s); },
       .typed =
           [](auto& in, auto& s, auto& call) {
             const auto [coordinates, count] =
                 nd::nonzero_bounded(in[0], {s.integer("capacity"), s.flag("row_order", true), s.index_dtype()}, call);
             return nd::Arrays{coordinates, count};
           },
       .data = {Data::sparse},
       .samples = masks(small, {3, 0, 100}),
       .large = masks({{40000}, {333, 401}, {9000, 2, 4}}, {10, 20001, 70000}),
       .known = {{{odd}, {{"capacity", 2}}, {longs({0, 1, 1, 0}, {{2, 2}}), longs({3}, Extents{})}},
                 {{longs({0, 4})}, {{"capacity", 3}}, {longs({1, -1, -1}, {{3, 1}}), longs({1}, Extents{})}}},
       .refusals = {{{odd}, {{"capacity", -1}}, typeid(nd::ArgumentError), {"'capacity'", "-1"}},
                    {{odd}, {{"capacity", INT64_MAX}}, typeid(nd::ShapeError), {"overflow"}},
                    {{odd}, {}, typeid(nd::ArgumentError), {"'capacity'", "required"}}}},

      position_cases("argmax", true, nd::argmax),
      position_cases("argmin", false, nd::argmin),

      {.op = "ismax",
       .reference = marks,
       .typed = [](auto& in, auto& s, auto& call) { return nd::Arrays{nd::ismax(in[0], {s.axes(), s.dtype()}, call)}; },
       .samples = joined({over_axes(),
                          {{{{3, 0}}, {{"axes", 1}}},
                           {{{6, 7}}, {{"axes", 0}, {"dtype", "bool"}}},
                           {{{6, 7}}, {{"dtype", "float64"}}}}}),
       .large = large_reductions(1),
       .known = {{{floats({2, 7, 7, NAN, 1, NAN}, {{2, 3}})}, {{"axes", 1}}, {floats({0, 1, 0, 1, 0, 0}, {{2, 3}})}}},
       .refusals = {{{blank({0})}, {{"axes", 1}}, typeid(nd::AxisError), {"'axes'", "1"}}}},
  };
}

}  // namespace tests
