#include <algorithm>
#include <numeric>

#include "tests/ops/cases.hpp"

namespace tests {
namespace {

Tensors permuted(const Tensors& in, const Settings& settings) {
  Extents axes = settings.axes_of(in[0].rank()), shape;
  if (!settings.list("axes")) std::ranges::reverse(axes);
  for (const std::int64_t axis : axes) shape.push_back(in[0].shape[axis]);
  return {Tensor::generate(in[0].dtype, shape, [&](const Extents& at) {
    Extents from(at.size());
    for (std::size_t i = 0; i < at.size(); ++i) from[axes[i]] = at[i];
    return in[0].at(from);
  })};
}

Tensors flipped(const Tensors& in, const Settings& settings) {
  return {Tensor::generate(in[0].dtype, in[0].shape, [&](Extents at) {
    for (const std::int64_t axis : settings.axes_of(in[0].rank())) at[axis] = in[0].shape[axis] - 1 - at[axis];
    return in[0].at(at);
  })};
}

Tensors reshaped(const Tensors& in, const Settings& settings) {
  Extents shape = *settings.list("shape");
  if (const auto open = std::ranges::find(shape, -1); open != shape.end())
    *open = product(in[0].shape) / -product(shape);
  return {{in[0].dtype, shape, in[0].values}};
}

Tensors squeezed(const Tensors& in, const Settings& settings) {
  const Extents axes = settings.axes_of(in[0].rank());
  Extents shape;
  for (int axis = 0; axis < in[0].rank(); ++axis) {
    if (in[0].shape[axis] != 1 || std::ranges::count(axes, axis) == 0) shape.push_back(in[0].shape[axis]);
  }
  return {{in[0].dtype, shape, in[0].values}};
}

Tensors expanded(const Tensors& in, const Settings& settings) {
  Extents axes = settings.axes_of(in[0].rank() + static_cast<int>(settings.list("axes")->size())), shape = in[0].shape;
  std::ranges::sort(axes);
  for (const std::int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return {{in[0].dtype, shape, in[0].values}};
}

Tensors sliced(const Tensors& in, const Settings& settings) {
  const Extents starts = *settings.list("starts"), stops = *settings.list("stops"),
                axes = settings.axes_of(in[0].rank());
  const Extents steps = settings.list("steps").value_or(Extents(starts.size(), 1));
  Extents shape = in[0].shape, firsts(starts.size());
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const std::int64_t extent = std::exchange(shape[axes[i]], 0), back = steps[i] < 0 ? 1 : 0;
    const auto bound = [&](std::int64_t given) {
      return std::clamp(given < 0 ? given + extent : given, -back, extent - back);
    };
    firsts[i] = bound(starts[i]);
    for (auto at = firsts[i]; (bound(stops[i]) - at) * steps[i] > 0; at += steps[i]) ++shape[axes[i]];
  }
  return {Tensor::generate(in[0].dtype, shape, [&](Extents at) {
    for (std::size_t i = 0; i < starts.size(); ++i) at[axes[i]] = firsts[i] + at[axes[i]] * steps[i];
    return in[0].at(at);
  })};
}

Tensors windowed(const Tensors& in, const Settings& settings) {
  const int axis = in[0].axis(settings.axis());
  const std::int64_t size = settings.integer("size"), step = settings.integer("step", 1);
  Extents shape = in[0].shape;
  shape[axis] = (shape[axis] - size) / step + 1;
  shape.push_back(size);
  return {Tensor::generate(in[0].dtype, shape, [&](Extents at) {
    at[axis] = at[axis] * step + at.back();
    at.pop_back();
    return in[0].at(at);
  })};
}

template <class Options>
auto with_axes(nd::NDArray (*op)(const nd::NDArray&, const Options&, const nd::Call&)) {
  return [op](auto& in, auto& s, auto& call) { return nd::Arrays{op(in[0], {s.axes()}, call)}; };
}

auto with_shape(decltype(&nd::reshape) op) {
  return [op](auto& in, auto& s, auto& call) { return nd::Arrays{op(in[0], {*s.list("shape")}, call)}; };
}

}  // namespace

std::vector<OpCases> view_cases() {
  const Tensor x = floats({1, 2, 3, 4, 5, 6}, {{2, 3}});
  return {
      {.op = "permute",
       .reference = permuted,
       .typed = with_axes(nd::permute),
       .samples = {{{{}}}, {{{5, 5}}}, {{{2, 3, 4}}, {{"axes", {1, -1, 0}}}}},
       .known = {{{x}, {}, {floats({1, 4, 2, 5, 3, 6}, {{3, 2}})}}},
       .refusals = {{{x}, {{"axes", {0, 0}}}, typeid(nd::AxisError), {"'axes'"}},
                    {{x}, {{"axes", 0}}, typeid(nd::AxisError), {"'axes'"}}}},

      {.op = "flip",
       .reference = flipped,
       .typed = with_axes(nd::flip),
       .samples = {{{{4, 5}}}, {{{2, 3, 4}}, {{"axes", {-1, 0}}}}, {{{0, 2}}}},
       .known = {{{x}, {{"axes", 1}}, {floats({3, 2, 1, 6, 5, 4}, {{2, 3}})}}},
       .refusals = {{{x}, {{"axes", 2}}, typeid(nd::AxisError), {"'axes'", "2"}}}},

      {.op = "squeeze",
       .reference = squeezed,
       .typed = with_axes(nd::squeeze),
       .samples = {{{{1, 4, 1}}}, {{{1, 4, 1}}, {{"axes", -1}}}, {{{1}}}},
       .known = {{{floats({7, 8}, {{1, 2}})}, {}, {floats({7, 8})}}},
       .refusals = {{{x}, {{"axes", 0}}, typeid(nd::ShapeError), {"[2, 3]"}}}},

      {.op = "expand_dims",
       .reference = expanded,
       .typed = with_axes(nd::expand_dims),
       .samples = {{{{}}, {{"axes", 0}}}, {{{3, 4}}, {{"axes", {-1, 1}}}}},
       .known = {{{floats({7, 8})}, {{"axes", 1}}, {floats({7, 8}, {{2, 1}})}}},
       .refusals = {{{x}, {{"axes", 3}}, typeid(nd::AxisError), {"'axes'", "3"}},
                    {{blank(Extents(16, 1))}, {{"axes", 0}}, typeid(nd::ShapeError), {"16"}}}},

      {.op = "reshape",
       .reference = reshaped,
       .typed = with_shape(nd::reshape),
       .samples = {{{{4, 6}}, {{"shape", {2, -1, 3}}}},
                   {{{2, 3, 4}}, {{"shape", 24}}},
                   {{{1}}, {{"shape", nd::Dims()}}},
                   {{{0, 3}}, {{"shape", {5, 0}}}}},
       .known = {{{x}, {{"shape", {3, -1}}}, {floats({1, 2, 3, 4, 5, 6}, {{3, 2}})}}},
       .refusals = {{{x}, {{"shape", {4, -1}}}, typeid(nd::ShapeError), {"[4, -1]", "6"}},
                    {{x}, {{"shape", {-1, -1}}}, typeid(nd::ShapeError), {"[-1, -1]"}}}},

      {.op = "broadcast_to",
       .reference =
           [](auto& in, auto& s) {
             return Tensors{Tensor::generate(in[0].dtype, *s.list("shape"), [&](auto& at) { return in[0].at(at); })};
           },
       .typed = with_shape(nd::broadcast_to),
       .samples = {{{{3, 1}}, {{"shape", {2, 3, 4}}}}, {{{}}, {{"shape", 5}}}, {{{1}}, {{"shape", 0}}}},
       .known = {{{floats({7, 8})}, {{"shape", {2, 2}}}, {floats({7, 8, 7, 8}, {{2, 2}})}}},
       .refusals = {{{x}, {{"shape", {2, 4}}}, typeid(nd::ShapeError), {"[2, 3]", "[2, 4]"}},
                    {{blank({})}, {{"shape", {INT64_MAX, 2}}}, typeid(nd::ShapeError), {"overflow"}}}},

      {.op = "windows",
       .reference = windowed,
       .typed =
           [](auto& in, auto& s, auto& call) {
             return nd::Arrays{nd::windows(in[0], {s.integer("size"), s.axis(), s.integer("step", 1)}, call)};
           },
       .samples = {{{{9}}, {{"size", 3}}},
                   {{{9, 2}}, {{"size", 2}, {"axis", 0}, {"step", 3}}},
                   {{{0, 4}}, {{"size", 4}}}},
       .known = {{{floats({1, 2, 3})}, {{"size", 2}}, {floats({1, 2, 2, 3}, {{2, 2}})}}},
       .refusals = {{{x}, {{"size", 4}}, typeid(nd::ArgumentError), {"'size'", "3", "4"}},
                    {{x}, {{"size", 1}, {"step", 0}}, typeid(nd::ArgumentError), {"'step'", "0"}}}},

      {.op = "slice",
       .reference = sliced,
       .typed =
           [](auto& in, auto& s, auto& call) {
             return nd::Arrays{
                 nd::slice(in[0], {*s.list("starts"), *s.list("stops"), s.list("steps"), s.axes()}, call)};
           },
       .samples = {{{{6, 7}}, {{"starts", 1}, {"stops", -1}}},
                   {{{6, 7}}, {{"starts", {100, -5}}, {"stops", {-100, 100}}, {"steps", {-2, 3}}, {"axes", {1, 0}}}},
                   {{{6}}, {{"starts", 4}, {"stops", 2}}}},
       .known = {{{x}, {{"starts", 2}, {"stops", 0}, {"steps", -1}, {"axes", 1}}, {floats({3, 2, 6, 5}, {{2, 2}})}}},
       .refusals = {{{x}, {{"starts", 0}, {"stops", 1}, {"steps", 0}}, typeid(nd::ArgumentError), {"step", "0"}},
                    {{x}, {{"starts", {0, 0}}, {"stops", 1}}, typeid(nd::ArgumentError), {"'stops'"}}}},
  };
}

}  // namespace tests
