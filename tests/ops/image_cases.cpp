#include <numeric>

#include "tests/ops/cases.hpp"
#include "tests/ops/layers.hpp"

namespace tests {
namespace {

/// Top, left, bottom and right; or a height and a width, twice.
Extents four_of(const Settings& s, const char* name, const Extents& otherwise) {
  Extents list = s.list(name).value_or(otherwise);
  while (list.size() < 4) list.push_back(list[list.size() < 2 ? 0 : list.size() - 2]);
  return list;
}

nd::Dims dims_of(const Settings& s, const char* name, const Extents& otherwise = {}) {
  return s.list(name).value_or(otherwise);
}

struct Windows {
  Extents shape_for(Extents x) const {
    for (int i = 0; i < 2; ++i)
      x[2 + i] = (x[2 + i] + padding[i] + padding[2 + i] - (size[i] - 1) * dilations[i] - 1) / strides[i] + 1;
    return x;
  }

  /// Calls `f(place in the window, element)` for each that a result's window has inside one plane.
  template <class F>
  void for_each(const Tensor& x, const Extents& at, std::int64_t channel, F f) const {
    for (std::int64_t place = 0; place < size[0] * size[1]; ++place) {
      const std::int64_t row = at[2] * strides[0] - padding[0] + place / size[1] * dilations[0];
      const std::int64_t column = at[3] * strides[1] - padding[1] + place % size[1] * dilations[1];
      if (row >= 0 && row < x.shape[2] && column >= 0 && column < x.shape[3])
        f(place, x.values[((at[0] * x.shape[1] + channel) * x.shape[2] + row) * x.shape[3] + column]);
    }
  }

  Extents size, strides, padding, dilations;
};

Tensors convolved(const Tensors& in, const Settings& s) {
  const Extents& filters = in[1].shape;
  const Windows windows{
      {filters[2], filters[3]}, four_of(s, "strides", {1}), four_of(s, "padding", {0}), four_of(s, "dilations", {1})};
  const std::int64_t per_group = filters[0] / s.integer("groups", 1);
  Extents shape = windows.shape_for(in[0].shape);
  shape[1] = filters[0];
  return {Tensor::generate(promoted(in), shape, [&](const Extents& at) {
    Number sum = in.size() > 2 ? in[2].values[at[1]] : 0;
    for (std::int64_t channel = 0; channel < filters[1]; ++channel) {
      const Number* weights = &in[1].values[(at[1] * filters[1] + channel) * filters[2] * filters[3]];
      windows.for_each(in[0], at, at[1] / per_group * filters[1] + channel,
                       [&](std::int64_t place, Number x) { sum += weights[place] * x; });
    }
    return rounded(sum, promoted(in));
  })};
}

Tensor image(const std::vector<Number>& values, std::int64_t rows = 1) {
  return floats(values, {{1, 1, rows, std::ssize(values) / rows}});
}

OpCases convolution_cases() {
  const Tensor x = blank({1, 4, 3, 3}), weight = blank({2, 4, 2, 2});
  return {
      .op = "conv2d",
      .reference = convolved,
      .typed =
          [](auto& in, auto& s, auto& call) {
            const nd::Conv2dOptions options{dims_of(s, "strides", {1}), dims_of(s, "padding", {0}),
                                            dims_of(s, "dilations", {1}), s.integer("groups", 1), s.flag("tf32")};
            return nd::Arrays{nd::conv2d(in[0], in[1], if_given(in, 2), options, call)};
          },
      .data = {Data::summands},
      .tolerance = {1},
      .samples = {{{{2, 3, 5, 6}, {4, 3, 3, 3}, {4}}, {{"padding", 1}}},
                  {{{1, 4, 7, 8}, {6, 2, 2, 3}}, {{"groups", 2}, {"strides", {2, 3}}, {"padding", {0, 2, 3, 1}}}},
                  {{{2, 3, 6, 5}, {3, 1, 2, 2}, {3}}, {{"groups", 3}, {"dilations", {3, 2}}, {"padding", {1, 0}}}},
                  {{{2, 5, 3, 4}, {2, 5, 1, 1}}},
                  {{{1, 2, 4, 4}, {3, 2, 4, 4}}},
                  {{{1, 0, 3, 3}, {2, 0, 2, 2}, {2}}},
                  {{{1, 1, 0, 2}, {1, 1, 1, 1}}, {{"padding", 1}}},
                  {{{0, 1, 3, 3}, {2, 1, 2, 2}}}},
      .large = {{{{3, 8, 14, 15}, {20, 8, 3, 3}, {20}}, {{"padding", 1}, {"tf32", true}}},
                {{{2, 70, 7, 7}, {9, 70, 3, 3}}, {{"padding", 1}, {"strides", 2}}},
                {{{1, 2, 90, 100}, {2, 1, 7, 7}, {2}}, {{"padding", 3}, {"groups", 2}}},
                {{{9, 4, 30, 30}, {1, 4, 5, 5}}}},
      .known = {{{image({1, 2, 3, 4, 5, 6}, 2), image({1, 10, 100, 0}, 2), floats({0.5})}, {}, {image({421.5, 532.5})}},
                {{image({1, 2, 3}), image({1, 10})}, {{"padding", {0, 1, 0, 0}}, {"strides", 2}}, {image({10, 32})}}},
      .refusals = {{{blank({4, 3, 3}), weight}, {}, typeid(nd::ShapeError), {"'x'", "[4, 3, 3]"}},
                   {{x, weight}, {{"groups", 2}}, typeid(nd::ShapeError), {"'weight'", "[1, 4, 3, 3]", "[2, 4, 2, 2]"}},
                   {{x, weight}, {{"groups", 3}}, typeid(nd::ArgumentError), {"'groups'", "3"}},
                   {{x, blank({2, 4, 0, 2})}, {}, typeid(nd::ShapeError), {"'weight'", "[2, 4, 0, 2]"}},
                   {{x, weight, blank({4})}, {}, typeid(nd::ShapeError), {"'bias'", "got [4]"}},
                   {{x, weight}, {{"dilations", 3}}, typeid(nd::ShapeError), {"window", "[1, 4, 3, 3]"}},
                   {{x, weight}, {{"strides", INT64_MAX}}, typeid(nd::ArgumentError), {"'strides'"}},
                   {{x, weight}, {{"padding", {1, 1, 1}}}, typeid(nd::ArgumentError), {"'padding'", "[1, 1, 1]"}},
                   {{x, weight}, {{"padding", -1}}, typeid(nd::ArgumentError), {"'padding'", "-1"}}}};
}

Tensors pooled(const Tensor& x, const Settings& s, bool averages) {
  const Extents size = four_of(s, "window", {});
  const Windows windows{size, four_of(s, "strides", size), four_of(s, "padding", {0}), {1, 1}};
  const DType dtype = averages ? floating(x.dtype) : x.dtype;
  return {Tensor::generate(dtype, windows.shape_for(x.shape), [&](const Extents& at) {
    std::vector<Number> held;
    windows.for_each(x, at, at[1], [&](std::int64_t, Number value) { held.push_back(value); });
    return averages ? rounded(std::reduce(held.begin(), held.end()) / held.size(), dtype)
                    : std::ranges::max(held, precedes);
  })};
}

OpCases pool_cases(const char* op, decltype(&nd::max_pool2d) typed, bool averages, const std::vector<Number>& known) {
  const Tensor x = blank({1, 1, 3, 3});
  return {.op = op,
          .reference = [averages](auto& in, auto& s) { return pooled(in[0], s, averages); },
          .typed =
              [typed](auto& in, auto& s, auto& call) {
                return nd::Arrays{
                    typed(in[0], {dims_of(s, "window"), dims_of(s, "strides"), dims_of(s, "padding", {0})}, call)};
              },
          .data = {averages ? Data::gaps : Data::awkward},
          .tolerance = {averages ? 1.0 : 0.0},
          .samples = {{{{2, 3, 7, 8}}, {{"window", 3}, {"strides", 2}, {"padding", 1}}},
                      {{{1, 2, 5, 7}}, {{"window", {2, 3}}}},
                      {{{1, 1, 2, 3}}, {{"window", {4, 2}}, {"strides", {1, 3}}, {"padding", {3, 0, 2, 1}}}},
                      {{{0, 2, 3, 3}}, {{"window", 2}}}},
          .large = {{{{2, 12, 60, 50}}, {{"window", 2}, {"strides", 1}}}},
          .known = {{{image({-4, -2, -6, 1, NAN})}, {{"window", {1, 2}}, {"padding", {0, 1}}}, {image(known)}}},
          .refusals = {{{blank({3, 3})}, {{"window", 2}}, typeid(nd::ShapeError), {"'x'", "[3, 3]"}},
                       {{x}, {}, typeid(nd::ArgumentError), {"'window'", "required"}},
                       {{x}, {{"window", 4}}, typeid(nd::ShapeError), {"[4, 4]", "[1, 1, 3, 3]"}},
                       {{x}, {{"window", 2}, {"padding", {0, 0, 0, 2}}}, typeid(nd::ArgumentError), {"'padding'"}},
                       {{x}, {{"window", 2}, {"strides", 0}}, typeid(nd::ArgumentError), {"'strides'"}},
                       {{blank({1, 1, 0, 3})}, {{"window", 2}, {"padding", 1}}, typeid(nd::ShapeError), {"above 0"}}}};
}

/// The old places that make a new one, and their weights.
std::vector<std::pair<std::int64_t, Number>> taps_of(std::int64_t place, std::int64_t from, std::int64_t to,
                                                     const Settings& s) {
  const Number centre = (place + 0.5L) * from / to, radius = s.flag("antialias") && from > to ? Number(from) / to : 1;
  if (s.choice("method", nd::ResizeMethod::linear) == nd::ResizeMethod::nearest) return {{std::int64_t(centre), 1}};
  std::vector<std::pair<std::int64_t, Number>> taps;
  Number total = 0;
  for (std::int64_t i = 0; i < from; ++i) {
    if (const Number weight = 1 - std::abs(i + 0.5L - centre) / radius; weight > 1e-15)
      total += taps.emplace_back(i, weight).second;
  }
  for (auto& tap : taps) tap.second /= total;
  return taps;
}

Tensors resized(const Tensors& in, const Settings& s) {
  const Tensor& x = in[0];
  const int down = x.rank() - 2, across = down + 1;
  Extents shape = x.shape;
  std::copy_n(four_of(s, "size", {}).begin(), 2, shape.begin() + down);
  const DType dtype = s.find("method") != nullptr ? x.dtype : floating(x.dtype);
  return {Tensor::generate(dtype, shape, [&](const Extents& at) {
    Extents from = at;
    Number sum = 0;
    for (const auto& [row, a] : taps_of(at[down], x.shape[down], shape[down], s)) {
      for (const auto& [column, b] : taps_of(at[across], x.shape[across], shape[across], s)) {
        from[down] = row;
        from[across] = column;
        sum += a * b * x.at(from);
      }
    }
    return rounded(sum, dtype);
  })};
}

OpCases resize_cases() {
  const Tensor x = blank({2, 2});
  return {.op = "resize",
          .reference = resized,
          .typed =
              [](auto& in, auto& s, auto& call) {
                const nd::ResizeMethod method = s.choice("method", nd::ResizeMethod::linear);
                return nd::Arrays{nd::resize(in[0], {dims_of(s, "size"), method, s.flag("antialias")}, call)};
              },
          .data = {Data::gaps},
          .tolerance = {8},
          .samples = {{{{2, 5, 9}}, {{"size", {8, 3}}}},
                      {{{3, 4}}, {{"size", {3, 4}}}},
                      {{{11, 12}}, {{"size", 4}, {"antialias", true}}},
                      {{{2, 2, 9}}, {{"size", {5, 2}}, {"antialias", true}}},
                      {{{1, 2, 4, 7}}, {{"size", {10, 3}}, {"method", "nearest"}}, {}, 1, {Data::awkward}},
                      {{{2, 2}}, {{"size", {0, 3}}}}},
          .large = {{{{3, 40, 30}}, {{"size", {50, 70}}}}},
          .known = {{{image({0, 8})}, {{"size", {1, 4}}}, {image({0, 2, 6, 8})}},
                    {{image({0, 7, 14, 28})}, {{"size", {1, 2}}, {"antialias", true}}, {image({5, 19})}},
                    {{image({1, INFINITY})}, {{"size", {1, 2}}}, {image({1, INFINITY})}},
                    {{image({1, 2, 3, 4})}, {{"size", {1, 2}}, {"method", "nearest"}}, {image({2, 4})}}},
          .refusals = {{{blank({2})}, {{"size", 2}}, typeid(nd::ShapeError), {"'x'", "rank 2"}},
                       {{blank({0, 2})}, {{"size", 2}}, typeid(nd::ShapeError), {"'x'", "[0, 2]"}},
                       {{x}, {{"size", {1, 2, 3}}}, typeid(nd::ArgumentError), {"'size'", "[1, 2, 3]"}},
                       {{x}, {{"size", -1}}, typeid(nd::ArgumentError), {"'size'", "-1"}},
                       {{x},
                        {{"size", 1}, {"method", "nearest"}, {"antialias", true}},
                        typeid(nd::ArgumentError),
                        {"'antialias'"}}}};
}

}  // namespace

std::vector<OpCases> image_cases() {
  return {convolution_cases(), pool_cases("max_pool2d", nd::max_pool2d, false, {-4, -2, NAN}),
          pool_cases("avg_pool2d", nd::avg_pool2d, true, {-4, -4, NAN}), resize_cases()};
}

}  // namespace tests
