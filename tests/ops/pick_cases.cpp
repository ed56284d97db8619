#include <numeric>

#include "tests/ops/aggregates.hpp"

namespace tests {
namespace {

Extents best_first(const Numbers& scores) {
  Extents order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](std::int64_t a, std::int64_t b) { return precedes(scores[b], scores[a]); });
  return order;
}

Tensors drawn(const Tensors& in, const Settings& settings) {
  const std::int64_t vocabulary = in[0].shape.back();
  const Number temperature = settings.number("temperature", 1);
  auto row = in[0].values.begin();
  return {Tensor::generate(DType::int64, {in[0].shape.begin(), in[0].shape.end() - 1}, [&](const Extents& at) {
    const Numbers logits(row, row + vocabulary);
    row += vocabulary;
    Extents tokens = best_first(logits);
    if (temperature == 0 || !is_floating(in[1].dtype)) return tokens[0];
    tokens.resize(std::min(vocabulary, settings.integer("top_k", vocabulary)));
    Numbers masses;
    Number total = 0;
    for (const std::int64_t token : tokens)
      masses.push_back(total += std::exp((logits[token] - logits[tokens[0]]) / temperature));
    const Number kept = *std::ranges::lower_bound(masses, total * settings.number("top_p", 1));
    return tokens[std::ranges::upper_bound(masses, kept * in[1].at(at)) - masses.begin()];
  })};
}

Tensors kept_boxes(const Tensors& in, const Settings& settings) {
  const double threshold = settings.real("iou_threshold");
  const auto suppresses = [&](std::int64_t i, std::int64_t j) {
    const Number *a = &in[0].values[4 * i], *b = &in[0].values[4 * j];
    const Number width = std::min(a[2], b[2]) - std::max(a[0], b[0]),
                 height = std::min(a[3], b[3]) - std::max(a[1], b[1]);
    if (width <= 0 || height <= 0 || (in.size() > 2 && in[2].values[i] != in[2].values[j])) return false;
    const Number either = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - width * height;
    return static_cast<double>(width * height / either) > threshold;
  };
  Extents kept;
  for (const std::int64_t box : best_first(in[1].values)) {
    if (std::ranges::none_of(kept, [&](std::int64_t better) { return suppresses(better, box); })) kept.push_back(box);
  }
  kept.resize(settings.integer("capacity", std::ssize(kept)), -1);
  return {longs({kept.begin(), kept.end()})};
}

/// They start in a square whose side is `spread`.
Sample boxes(std::int64_t count, std::int64_t spread, bool has_classes, nd::Attributes attributes = {}) {
  attributes.push_back({"iou_threshold", 0.25});
  Sample sample{{{count, 4}, {count}}, attributes, has_classes ? DType::int16 : DType::float32, spread};
  if (has_classes) sample.shapes.push_back({count});
  return sample;
}

Refusal bad_row(const Numbers& logits, Number draw, const nd::Attributes& attributes = {}) {
  return {{floats(logits), floats({draw}, Extents{})}, attributes, typeid(nd::IndexError), {"row 0"}};
}

}  // namespace

std::vector<OpCases> pick_cases() {
  const std::vector<Data> tied{Data::few_distinct, Data::fractions};
  const Tensors even{floats({0, -INFINITY, 0, 0, 0}), floats({0.75}, Extents{})};
  const Tensors three{floats({0, 0, 2, 2, 0, 0, 2, 1, 0, 0, 0, 0}, {{3, 4}}), floats({1, 2, 3})};
  return {
      {.op = "sample",
       .reference = drawn,
       .typed =
           [](auto& in, auto& s, auto& call) {
             const nd::SampleOptions options{s.real("temperature", 1), s.template optional<std::int64_t>("top_k"),
                                             s.real("top_p", 1)};
             return nd::Arrays{nd::sample(in[0], in[1], options, call)};
           },
       .data = {Data::spread, Data::fractions},
       .samples = {{{{9, 40}, {9}}, {{"temperature", 90}}},
                   {{{2, 3, 30}, {3}}, {{"top_p", 0.75}}, {}, 1, tied},
                   {{{9, 40}, {9}}, {{"top_k", 12}, {"top_p", 0.75}}, {}, 1, tied},
                   {{{5, 7}, {}}, {{"temperature", 0}}},
                   {{{1}, {}}, {{"top_k", 5}}},
                   {{{0, 3}, {0}}}},
       .large = {{{{3, 50001}, {3}}, {{"top_p", 0.75}}},
                 {{{3, 5000}, {3}}, {{"top_p", 0.75}}, {}, 1, tied},
                 {{{3, 50001}, {3}}, {{"top_k", 50}, {"temperature", 9}}},
                 {{{700, 33}, {700}}, {{"temperature", 90}}}},
       .known = {{even, {}, {longs({4}, Extents{})}},
                 {even, {{"top_p", 0.5}}, {longs({2}, Extents{})}},
                 {even, {{"top_k", 3}}, {longs({3}, Extents{})}},
                 {{floats({-INFINITY, 1, -INFINITY}), floats({1 - 0x1p-24}, Extents{})}, {}, {longs({1}, Extents{})}}},
       .refusals = {bad_row({0, NAN}, 0),
                    bad_row({0, NAN}, 0, {{"top_k", 1}}),
                    bad_row({0, INFINITY}, 0),
                    bad_row({-INFINITY, -INFINITY}, 0),
                    bad_row({0}, 1),
                    bad_row({0}, NAN),
                    {even, {{"top_p", 2}}, typeid(nd::ArgumentError), {"'top_p'", "2"}},
                    {even, {{"top_k", 0}}, typeid(nd::ArgumentError), {"'top_k'", "0"}},
                    {even, {{"temperature", -1}}, typeid(nd::ArgumentError), {"'temperature'", "-1"}},
                    {{blank({2, 0}), blank({2})}, {}, typeid(nd::ShapeError), {"'logits'", "[2, 0]"}}}},

      {.op = "non_max_suppression",
       .reference = kept_boxes,
       .typed =
           [](auto& in, auto& s, auto& call) {
             const nd::NonMaxSuppressionOptions options{s.real("iou_threshold"),
                                                        s.template optional<std::int64_t>("capacity")};
             return nd::Arrays{in.size() > 2 ? nd::non_max_suppression(in[0], in[1], in[2], options, call)
                                             : nd::non_max_suppression(in[0], in[1], options, call)};
           },
       .data = {Data::boxes, Data::awkward, Data::few_distinct},
       .waits_without = "capacity",
       .samples = {boxes(40, 9, false, {{"capacity", 50}}), boxes(70, 5, true), boxes(40, 9, false, {{"capacity", 3}}),
                   boxes(0, 1, true), boxes(0, 1, false, {{"capacity", 2}})},
       .large = {boxes(1500, 60, true, {{"capacity", 700}}), boxes(4500, 20, false)},
       .known = {{three, {{"iou_threshold", 0.5}}, {longs({2, 1, 0})}},
                 {three, {{"iou_threshold", 0.4}, {"capacity", 3}}, {longs({2, 1, -1})}}},
       .refusals =
           {{{blank({2, 3}), blank({2})}, {{"iou_threshold", 0}}, typeid(nd::ShapeError), {"'boxes'", "[2, 3]"}},
            {{blank({2, 4}), blank({3})}, {{"iou_threshold", 0}}, typeid(nd::ShapeError), {"'scores'", "[3]"}},
            {three, {{"iou_threshold", 2}}, typeid(nd::ArgumentError), {"'iou_threshold'", "2"}}}},
  };
}

}  // namespace tests
