#include <map>

#include "tests/ops/cases.hpp"

namespace tests {
namespace {

std::int64_t position(Number index, std::int64_t extent) {
  return static_cast<std::int64_t>(index < 0 ? index + extent : index);
}

/// The places that an op visits, and for each the coordinates in x.
struct Places {
  Extents shape;
  std::function<Extents(Extents)> in_x;
};

Places taken(const Tensors& in, const Settings& settings) {
  const Tensor &x = in[0], &indices = in[1];
  const int axis = x.axis(settings.integer("axis"));
  Extents shape = x.shape;
  shape.insert(shape.erase(shape.begin() + axis), indices.shape.begin(), indices.shape.end());
  return {shape, [&x, &indices, axis](Extents at) {
            const auto first = at.begin() + axis, last = first + indices.rank();
            const std::int64_t slice = position(indices.at({first, last}), x.shape[axis]);
            at.insert(at.erase(first, last), slice);
            return at;
          }};
}

Places along_axis(const Tensors& in, const Settings& settings) {
  const Tensor &x = in[0], &indices = in[1];
  const int axis = x.axis(settings.axis());
  Extents others = x.shape;
  others[axis] = 1;
  return {broadcast(others, indices.shape), [&x, &indices, axis](Extents at) {
            at[axis] = position(indices.at(at), x.shape[axis]);
            for (int i = 0; i < x.rank(); ++i) at[i] %= x.shape[i];
            return at;
          }};
}

Places at_coordinates(const Tensors& in) {
  const Tensor &x = in[0], &coordinates = in[1];
  const std::int64_t depth = coordinates.shape.back(), lists = coordinates.rank() - 1;
  Extents shape(coordinates.shape.begin(), coordinates.shape.end() - 1);
  shape.insert(shape.end(), x.shape.begin() + depth, x.shape.end());
  return {shape, [&x, &coordinates, depth, lists](const Extents& at) {
            Extents list(at.begin(), at.begin() + lists), place;
            for (list.push_back(0); list.back() < depth; ++list.back())
              place.push_back(position(coordinates.at(list), x.shape[list.back()]));
            place.insert(place.end(), at.begin() + lists, at.end());
            return place;
          }};
}

Tensors gathered(const Tensor& x, const Places& places) {
  return {Tensor::generate(x.dtype, places.shape, [&](const Extents& at) { return x.at(places.in_x(at)); })};
}

Tensors taken_or_filled(const Tensors& in, const Settings& settings) {
  const Places places = taken(in, settings);
  if (settings.find("fill") == nullptr) return gathered(in[0], places);
  const int axis = in[0].axis(settings.integer("axis"));
  return {Tensor::generate(in[0].dtype, places.shape, [&](const Extents& at) {
    const bool is_missing = in[1].at({at.begin() + axis, at.begin() + axis + in[1].rank()}) < 0;
    return is_missing ? settings.number("fill") : in[0].at(places.in_x(at));
  })};
}

Tensors updated(const Tensors& in, const Places& places, bool adds) {
  const Tensor& x = in[0];
  std::map<Extents, Number> changed;
  for_each_index(places.shape, [&](const Extents& at) {
    const Extents target = places.in_x(at);
    Number& held = changed.try_emplace(target, x.at(target)).first->second;
    const Number value = converted(in[2].at(at), in[2].dtype, x.dtype);
    held = !adds ? value : is_floating(x.dtype) ? held + value : wrapped(low_bits(held) + low_bits(value), x.dtype);
  });
  return {Tensor::generate(x.dtype, x.shape, [&](const Extents& at) {
    return changed.contains(at) ? rounded(changed[at], x.dtype) : x.at(at);
  })};
}

Tensors masked(const Tensors& in, const Settings& /*settings*/) {
  Tensor result{in[0].dtype, {0}, {}};
  result.shape.insert(result.shape.end(), in[0].shape.begin() + in[1].rank(), in[0].shape.end());
  for (const Number kept : in[1].values) result.shape[0] += static_cast<std::int64_t>(kept);
  for_each_index(in[0].shape, [&](const Extents& at) {
    if (in[1].at({at.begin(), at.begin() + in[1].rank()}) != 0) result.values.push_back(in[0].at(at));
  });
  return {result};
}

Tensors hot(const Tensors& in, const Settings& settings) {
  Extents shape = in[0].shape;
  shape.push_back(settings.integer("depth"));
  return {Tensor::generate(settings.dtype().value_or(DType::float32), shape, [&](const Extents& at) {
    return position(in[0].at({at.begin(), at.end() - 1}), shape.back()) == at.back();
  })};
}

Sample on_axis(std::vector<Extents> shapes, int axis) {
  const std::int64_t bound = shapes[0][axis];
  return {std::move(shapes), {{"axis", axis}}, {}, bound};
}

/// Of a vector of 3, with `values` if the op takes any.
std::vector<Refusal> bad_indices(const Tensors& values) {
  std::vector<Refusal> refusals{
      {{blank({3}), longs({0, 3})}, {}, typeid(nd::IndexError), {"extent of 3", "got 3"}},
      {{blank({3}), longs({-4})}, {}, typeid(nd::IndexError), {"got -4"}},
      {{blank({3}), tensor(DType::uint64, {UINT64_MAX})}, {}, typeid(nd::IndexError), {"18446744073709551615"}},
      {{blank({3}), floats({0})}, {}, typeid(nd::DTypeError), {"'indices'", "float32"}},
      {{blank({3}), longs({0})}, {{"axis", 1}}, typeid(nd::AxisError), {"'axis'"}}};
  for (Refusal& refusal : refusals) refusal.inputs.insert(refusal.inputs.end(), values.begin(), values.end());
  if (values.empty()) return refusals;
  refusals.push_back({{blank({3}), longs({0}), blank({2})}, {}, typeid(nd::ShapeError), {"'values'", "[1]", "[2]"}});
  refusals.push_back(
      {{longs({1}), longs({0}), blank({1})}, {}, typeid(nd::DTypeError), {"'values'", "int64", "float32"}});
  return refusals;
}

}  // namespace

std::vector<OpCases> index_cases() {
  const Tensor x = floats({1, 2, 3, 4, 5, 6}, {{2, 3}});
  return {
      {.op = "take",
       .reference = taken_or_filled,
       .typed =
           [](auto& in, auto& s, auto& call) {
             const auto fill = s.find("fill") != nullptr ? std::optional(s.scalar("fill")) : std::nullopt;
             return nd::Arrays{nd::take(in[0], in[1], {s.integer("axis"), fill}, call)};
           },
       .data = {Data::spread, Data::indices},
       .samples = {on_axis({{9}, {4, 5}}, 0),
                   on_axis({{7, 32}, {11}}, 0),
                   on_axis({{3, 6, 5}, {2, 2}}, 1),
                   on_axis({{3, 6}, {}}, 1),
                   on_axis({{3, 2}, {0}}, 0),
                   {{{3, 6, 2}, {4, 5}}, {{"axis", 1}, {"fill", 1}}, {}, 6}},
       .large = {on_axis({{300, 48}, {500}}, 0),
                 on_axis({{3, 100, 19}, {400}}, 1),
                 {{{100, 8}, {3000}}, {{"fill", 1}}, {}, 100}},
       .known = {{{x, longs({-1, 0})}, {{"axis", 1}}, {floats({3, 1, 6, 4}, {{2, 2}})}},
                 {{floats({7, 8}), longs({-9, 1})}, {{"fill", NAN}}, {floats({NAN, 8})}},
                 {{blank({0}), longs({-1})}, {{"fill", 4}}, {floats({4})}}},
       .refusals = bad_indices({})},

      {.op = "put",
       .reference = [](auto& in, auto& s) { return updated(in, taken(in, s), false); },
       .typed = [](auto& in, auto& s,
                   auto& call) { return nd::Arrays{nd::put(in[0], in[1], in[2], {s.integer("axis")}, call)}; },
       .data = {Data::spread, Data::indices, Data::spread},
       .samples = {on_axis({{9}, {4, 5}, {4, 5}}, 0), on_axis({{3, 6, 5}, {2, 4}, {3, 1, 4, 5}}, 1),
                   on_axis({{4, 2}, {3}, {}}, 0), on_axis({{4, 2}, {}, {2}}, 0), on_axis({{3}, {0}, {0}}, 0)},
       .large = {on_axis({{120, 5}, {3000}, {3000, 5}}, 0), on_axis({{3000, 9}, {20}, {20, 9}}, 0)},
       .known = {{{floats({1, 2, 3}), longs({1, -2, 0}), floats({10, 20, 5})}, {}, {floats({5, 20, 3})}}},
       .refusals = bad_indices({blank({})})},

      {.op = "gather_nd",
       .reference = [](auto& in, auto&) { return gathered(in[0], at_coordinates(in)); },
       .typed = [](auto& in, auto&, auto& call) { return nd::Arrays{nd::gather_nd(in[0], in[1], {}, call)}; },
       .data = {Data::spread, Data::indices},
       .samples =
           {{{{4, 5, 3}, {6, 2, 2}}, {}, {}, 4}, {{{5, 4}, {2}}, {}, {}, 4}, {{{3}, {2, 0}}}, {{{3, 2}, {0, 1}}}},
       .known = {{{x, longs({1, -1, 0, 1}, {{2, 2}})}, {}, {floats({6, 2})}}},
       .refusals = {{{x, longs({0, 3})}, {}, typeid(nd::IndexError), {"extent of 3", "got 3"}},
                    {{x, longs({0, 0, 0})}, {}, typeid(nd::ShapeError), {"'coordinates'", "[3]"}}}},

      {.op = "scatter_nd",
       .reference = [](auto& in, auto&) { return updated(in, at_coordinates(in), false); },
       .typed = [](auto& in, auto&, auto& call) { return nd::Arrays{nd::scatter_nd(in[0], in[1], in[2], {}, call)}; },
       .data = {Data::spread, Data::indices, Data::spread},
       .samples = {{{{4, 5, 3}, {30, 2}, {30, 3}}, {}, {}, 4}, {{{5, 4}, {2}, {}}, {}, {}, 4}, {{{3, 2}, {0, 1}, {2}}}},
       .known = {{{x, longs({1, -1, 1, 2}, {{2, 2}}), floats({8, 9})}, {}, {floats({1, 2, 3, 4, 5, 9}, {{2, 3}})}}},
       .refusals = {{{x, longs({2, 0}), blank({})}, {}, typeid(nd::IndexError), {"extent of 2", "got 2"}}}},

      {.op = "take_along_axis",
       .reference = [](auto& in, auto& s) { return gathered(in[0], along_axis(in, s)); },
       .typed = [](auto& in, auto& s,
                   auto& call) { return nd::Arrays{nd::take_along_axis(in[0], in[1], {s.axis()}, call)}; },
       .data = {Data::spread, Data::indices},
       .samples = {on_axis({{9}, {20}}, 0), on_axis({{4, 6}, {4, 3}}, 1), on_axis({{5, 1, 16}, {7, 2, 1}}, 0)},
       .large = {on_axis({{50, 100}, {50, 70}}, 1)},
       .known = {{{x, longs({2, -3}, {{2, 1}})}, {}, {floats({3, 4}, {{2, 1}})}}},
       .refusals = bad_indices({})},

      {.op = "put_along_axis",
       .reference = [](auto& in, auto& s) { return updated(in, along_axis(in, s), false); },
       .typed = [](auto& in, auto& s,
                   auto& call) { return nd::Arrays{nd::put_along_axis(in[0], in[1], in[2], {s.axis()}, call)}; },
       .data = {Data::spread, Data::indices, Data::spread},
       .samples = {on_axis({{9}, {20}, {20}}, 0), on_axis({{4, 6}, {4, 3}, {}}, 1), on_axis({{5, 3}, {7, 1}, {3}}, 0),
                   on_axis({{5, 1}, {2, 3}, {2, 3}}, 0)},
       .large = {on_axis({{3, 100}, {3, 4000}, {3, 4000}}, 1), on_axis({{40, 300}, {40, 30}, {40, 30}}, 1)},
       .known = {{{floats({1, 2, 3}), longs({1, -2}), floats({8, 9})}, {}, {floats({1, 9, 3})}}},
       .refusals = bad_indices({blank({})})},

      {.op = "scatter_add",
       .reference = [](auto& in, auto& s) { return updated(in, taken(in, s), true); },
       .typed = [](auto& in, auto& s,
                   auto& call) { return nd::Arrays{nd::scatter_add(in[0], in[1], in[2], {s.integer("axis")}, call)}; },
       .data = {Data::summands, Data::indices, Data::summands},
       .samples = {on_axis({{9}, {4, 20}, {4, 20}}, 0), on_axis({{3, 6, 5}, {32}, {3, 32, 5}}, 1),
                   on_axis({{4, 2}, {33}, {}}, 0), on_axis({{4, 2}, {}, {2}}, 0), on_axis({{3}, {0}, {0}}, 0)},
       .large = {on_axis({{2}, {40000}, {40000}}, 0), on_axis({{120, 5}, {3000}, {3000, 5}}, 0),
                 on_axis({{30, 65}, {1100}, {1100, 65}}, 0), on_axis({{3, 10000}, {11000}, {3, 11000}}, 1),
                 on_axis({{9, 3000}, {5}, {5, 3000}}, 0)},
       .known = {{{floats({1, 2, 3}), longs({1, -2, 0}), floats({10, 20, 5})}, {}, {floats({6, 32, 3})}}},
       .refusals = bad_indices({blank({})})},

      {.op = "boolean_mask",
       .reference = masked,
       .typed = [](auto& in, auto&, auto& call) { return nd::Arrays{nd::boolean_mask(in[0], in[1], {}, call)}; },
       .data = {Data::spread},
       .samples = {{{{30}, {30}}, {}, DType::boolean},
                   {{{4, 5, 3}, {4, 5}}, {}, DType::boolean},
                   {{{3}, {}}, {}, DType::boolean},
                   {{{0, 2}, {0}}, {}, DType::boolean},
                   {{{5, 0}, {5}}, {}, DType::boolean}},
       .large = {{{{70001}, {70001}}, {}, DType::boolean},
                 {{{9000, 6}, {9000}}, {}, DType::boolean},
                 {{{30, 31, 16}, {30, 31}}, {}, DType::boolean},
                 {{{7, 3, 3001}, {7}}, {}, DType::boolean}},
       .known = {{{x, tensor(DType::boolean, {0, 1})}, {}, {floats({4, 5, 6}, {{1, 3}})}}},
       .refusals = {{{x, blank({3}, DType::boolean)}, {}, typeid(nd::ShapeError), {"'mask'", "[2, 3]", "[3]"}},
                    {{x, longs({0, 1})}, {}, typeid(nd::DTypeError), {"'mask'", "bool", "int64"}}}},

      {.op = "one_hot",
       .reference = hot,
       .typed =
           [](auto& in, auto& s, auto& call) {
             return nd::Arrays{nd::one_hot(in[0], {s.integer("depth"), s.dtype().value_or(DType::float32)}, call)};
           },
       .data = {Data::indices},
       .samples = {{{{4, 5}}, {{"depth", 7}}, {}, 7},
                   {{{}}, {{"depth", 3}, {"dtype", "bool"}}, {}, 3},
                   {{{0}}, {{"depth", 2}}}},
       .known = {{{longs({-1, 0})}, {{"depth", 2}}, {floats({0, 1, 1, 0}, {{2, 2}})}}},
       .refusals = {{{longs({2})}, {{"depth", 2}}, typeid(nd::IndexError), {"got 2"}},
                    {{longs({0})}, {{"depth", -1}}, typeid(nd::ArgumentError), {"'depth'", "-1"}}}},
  };
}

}  // namespace tests
