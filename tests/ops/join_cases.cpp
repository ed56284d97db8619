#include <algorithm>

#include "tests/ops/cases.hpp"

namespace tests {
namespace {

Tensors concatenated(const Tensors& in, const Settings& settings) {
  const int axis = in[0].axis(settings.integer("axis"));
  Extents shape = in[0].shape;
  shape[axis] = 0;
  for (const Tensor& x : in) shape[axis] += x.shape[axis];
  std::optional<DType> joined;
  for (const Tensor& x : in) {
    if (x.values.empty() && product(shape) > 0) continue;
    joined = nd::lossless_dtype(joined.value_or(x.dtype), x.dtype).value_or(DType::float64);
  }
  const DType dtype = *joined;
  return {Tensor::generate(dtype, shape, [&](Extents at) {
    auto x = in.begin();
    for (; at[axis] >= x->shape[axis]; ++x) at[axis] -= x->shape[axis];
    return converted(x->at(at), x->dtype, dtype);
  })};
}

Tensors stacked(Tensors in, const Settings& settings) {
  const std::int64_t axis = settings.integer("axis");
  for (Tensor& x : in) x.shape.insert(axis < 0 ? x.shape.end() + axis + 1 : x.shape.begin() + axis, 1);
  return concatenated(in, settings);
}

Tensors parts(const Tensors& in, const Settings& settings) {
  const int axis = in[0].axis(settings.integer("axis"));
  Tensors results;
  std::int64_t first = 0;
  const Extents sizes = *settings.list("sizes");
  for (const std::int64_t size : sizes) {
    Extents shape = in[0].shape;
    shape[axis] = size;
    results.push_back(Tensor::generate(in[0].dtype, shape, [&](Extents at) {
      at[axis] += first;
      return in[0].at(at);
    }));
    first += size;
  }
  return results;
}

Tensors tiled(const Tensors& in, const Settings& settings) {
  Extents repeats = *settings.list("repeats"), own = in[0].shape;
  while (repeats.size() < own.size()) repeats.insert(repeats.begin(), 1);
  while (own.size() < repeats.size()) own.insert(own.begin(), 1);
  std::ranges::transform(repeats, own, repeats.begin(), std::multiplies());
  return {Tensor::generate(in[0].dtype, repeats, [&](Extents at) {
    std::ranges::transform(at, own, at.begin(), std::modulus());
    return in[0].at(at);
  })};
}

Tensors padded(const Tensors& in, const Settings& settings) {
  Extents before = *settings.list("before"), after = *settings.list("after"), shape = in[0].shape;
  for (Extents* counts : {&before, &after}) counts->resize(shape.size(), counts->front());
  for (std::size_t i = 0; i < shape.size(); ++i) shape[i] += before[i] + after[i];
  return {Tensor::generate(in[0].dtype, shape, [&](Extents at) {
    for (std::size_t i = 0; i < at.size(); ++i) {
      at[i] -= before[i];
      if (at[i] < 0 || at[i] >= in[0].shape[i]) return settings.number("value");
    }
    return in[0].at(at);
  })};
}

Tensors rolled(const Tensors& in, const Settings& settings) {
  Tensor result = in[0];
  const Extents axes =
      settings.find("axis") != nullptr ? Extents{in[0].axis(settings.axis())} : settings.axes_of(in[0].rank());
  for (const Extents& slice : sub_arrays(in[0].shape, axes)) {
    const std::int64_t length = std::ssize(slice);
    for (std::int64_t i = 0; i < length; ++i) {
      result.values[slice[(i + settings.integer("shift") % length + length) % length]] = in[0].values[slice[i]];
    }
  }
  return {result};
}

}  // namespace

std::vector<OpCases> join_cases() {
  const Tensor x = floats({1, 2, 3, 4}, {{2, 2}}), pair = floats({8, 9});
  return {
      {.op = "concat",
       .reference = concatenated,
       .typed = [](auto& in, auto& s, auto& call) { return nd::Arrays{nd::concat(in, {s.integer("axis")}, call)}; },
       .samples = {{{{5}}}, {{{2, 3}, {0, 3}, {4, 3}}}, {{{3, 2}, {3, 19}}, {{"axis", -1}}, DType::float32}},
       .large = {{{{100, 70}, {100, 3}}, {{"axis", 1}}},
                 {{{3, 9001}, {3, 1}, {3, 0}, {3, 8000}}, {{"axis", 1}}},
                 {{{260, 260}, {3, 260}}},
                 {std::vector<Extents>(100, {17, 5})}},
       .known = {{{pair, longs({1})}, {}, {tensor(DType::float64, {8, 9, 1})}}},
       .refusals = {{{x, blank({2, 3})}, {}, typeid(nd::ShapeError), {"'xs'", "[2, 2]", "[2, 3]"}},
                    {{x, pair}, {}, typeid(nd::ShapeError), {"[2, 2]", "[2]"}},
                    {{blank({})}, {}, typeid(nd::AxisError), {"'axis'"}}}},

      {.op = "stack",
       .reference = stacked,
       .typed = [](auto& in, auto& s, auto& call) { return nd::Arrays{nd::stack(in, {s.integer("axis")}, call)}; },
       .samples = {{{{}, {}}}, {{{4, 3}, {4, 3}, {4, 3}}, {{"axis", -1}}}, {{{2, 3}, {2, 3}}, {{"axis", 1}}}},
       .large = {{std::vector<Extents>(3, {7001}), {{"axis", 1}}},
                 {std::vector<Extents>(1283, {19}), {{"axis", 1}}},
                 {std::vector<Extents>(200, {3}), {{"axis", 1}}}},
       .known = {{{pair, floats({1, 2})}, {{"axis", 1}}, {floats({8, 1, 9, 2}, {{2, 2}})}}},
       .refusals = {{{pair, blank({3})}, {}, typeid(nd::ShapeError), {"'xs'", "[2]", "[3]"}},
                    {{pair}, {{"axis", 2}}, typeid(nd::AxisError), {"'axis'", "2"}}}},

      {.op = "split",
       .reference = parts,
       .typed = [](auto& in, auto& s,
                   auto& call) { return nd::split(in[0], {*s.list("sizes"), s.integer("axis")}, call); },
       .samples = {{{{3, 7}}, {{"sizes", {2, 0, 5}}, {"axis", 1}}},
                   {{{4}}, {{"sizes", 4}}},
                   {{{20}}, {{"sizes", Extents(20, 1)}}}},
       .known = {{{pair}, {{"sizes", {1, 1}}}, {floats({8}), floats({9})}}},
       .refusals = {{{pair}, {{"sizes", {1, 2}}}, typeid(nd::ShapeError), {"'sizes'", "[1, 2]"}},
                    {{pair}, {{"sizes", {3, -1}}}, typeid(nd::ShapeError), {"[3, -1]"}}}},

      {.op = "tile",
       .reference = tiled,
       .typed = [](auto& in, auto& s, auto& call) { return nd::Arrays{nd::tile(in[0], {*s.list("repeats")}, call)}; },
       .samples = {{{{3, 4}}, {{"repeats", {2, 3}}}},
                   {{{3, 2}}, {{"repeats", 2}}},
                   {{{5}}, {{"repeats", {2, 1, 2}}}},
                   {{{2}}, {{"repeats", 0}}}},
       .large = {{{Extents(9, 2)}, {{"repeats", Extents(8, 2)}}}},
       .known = {{{pair}, {{"repeats", 2}}, {floats({8, 9, 8, 9})}}},
       .refusals = {{{pair}, {{"repeats", -1}}, typeid(nd::ArgumentError), {"'repeats'", "-1"}},
                    {{pair}, {{"repeats", INT64_MAX}}, typeid(nd::ShapeError), {"overflow"}}}},

      {.op = "pad",
       .reference = padded,
       .typed =
           [](auto& in, auto& s, auto& call) {
             return nd::Arrays{nd::pad(in[0], {*s.list("before"), *s.list("after"), s.scalar("value", 0)}, call)};
           },
       .samples = {{{{3, 4}}, {{"before", {1, 0}}, {"after", {2, 3}}, {"value", 1}}},
                   {{{2, 0, 2}}, {{"before", 1}, {"after", 0}}},
                   {{{2, 3, 2, 3}}, {{"before", {0, 1, 1, 0}}, {"after", {0, 0, 2, 0}}}},
                   {{{}}, {{"before", 1}, {"after", 1}}}},
       .large = {{{{5, 60, 61}}, {{"before", {0, 1, 1}}, {"after", 1}, {"value", 1}}},
                 {{{20001}}, {{"before", 99}, {"after", 0}}}},
       .known = {{{pair}, {{"before", 1}, {"after", 2}, {"value", -0.5}}, {floats({-0.5, 8, 9, -0.5, -0.5})}}},
       .refusals = {{{pair}, {{"before", {1, 1}}, {"after", 0}}, typeid(nd::ArgumentError), {"'before'", "[1, 1]"}},
                    {{pair}, {{"before", 0}, {"after", -1}}, typeid(nd::ArgumentError), {"'after'", "-1"}},
                    {{pair}, {{"before", INT64_MAX}, {"after", 0}}, typeid(nd::ShapeError), {"overflow"}}}},

      {.op = "roll",
       .reference = rolled,
       .typed =
           [](auto& in, auto& s, auto& call) {
             return nd::Arrays{
                 nd::roll(in[0], {s.integer("shift"), s.find("axis") ? std::optional(s.axis()) : std::nullopt}, call)};
           },
       .samples = {{{{4, 7}}, {{"shift", 3}}},
                   {{{4, 7}}, {{"shift", -9}, {"axis", 0}}},
                   {{{5}}, {{"shift", INT64_MIN}}},
                   {{{0}}, {{"shift", 1}}}},
       .large = {{{{300, 67}}, {{"shift", 3}, {"axis", 1}}}},
       .known = {{{x}, {{"shift", 1}}, {floats({4, 1, 2, 3}, {{2, 2}})}}},
       .refusals = {{{x}, {{"shift", 1}, {"axis", 2}}, typeid(nd::AxisError), {"'axis'"}}}},
  };
}

}  // namespace tests
