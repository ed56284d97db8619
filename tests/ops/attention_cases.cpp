#include "tests/ops/cases.hpp"
#include "tests/ops/layers.hpp"

namespace tests {
namespace {

Tensors attended(const Tensors& in, const Settings& s) {
  const Tensor &q = in[0], &k = in[1], &v = in[2];
  const std::int64_t queries = q.shape[2], keys = k.shape[2], width = q.shape[3], columns = v.shape[3];
  const Number scale = s.number("scale", 1 / sqrtl(std::max<std::int64_t>(width, 1)));
  const bool causal = s.flag("causal");
  Tensor result = Tensor::zeros(promoted(std::span(in).first(3)), {q.shape[0], q.shape[1], queries, columns});
  std::int64_t row = 0;
  for_each_index({q.shape[0], q.shape[1], queries}, [&](const Extents& at) {
    const std::int64_t first_key = (at[0] * k.shape[1] + at[1] / (q.shape[1] / k.shape[1])) * keys;
    std::vector<std::pair<std::int64_t, Number>> scores;
    Number top = -INFINITY, total = 0;
    for (std::int64_t key = 0; key < keys && !(causal && key - keys > at[2] - queries); ++key) {
      Number score = in.size() > 3 ? in[3].at({at[0], at[1], at[2], key}) : 0;
      if (in.size() > 3 && in[3].dtype == DType::boolean) score = score != 0 ? 0 : -INFINITY;
      if (score == -INFINITY) continue;
      for (std::int64_t i = 0; i < width; ++i)
        score += q.values[row * width + i] * k.values[(first_key + key) * width + i] * scale;
      scores.emplace_back(first_key + key, score);
      top = std::max(top, score);
    }
    for (auto& [key, score] : scores) total += score = expl(score - top);
    for (std::int64_t i = 0; i < columns; ++i) {
      Number sum = 0;
      for (const auto& [key, weight] : scores) sum += weight / total * v.values[key * columns + i];
      result.values[row * columns + i] = rounded(sum, result.dtype);
    }
    ++row;
  });
  return {result};
}

Tensor column(const std::vector<Number>& values) { return floats(values, {{1, 1, std::ssize(values), 1}}); }

OpCases cases_of_attention() {
  const nd::Attributes causal{{"causal", true}};
  const Tensor x = blank({1, 2, 3, 4});
  return {
      .op = "attention",
      .reference = attended,
      .typed =
          [](auto& in, const Settings& s, auto& call) {
            const nd::AttentionOptions options{s.flag("causal"), s.optional<double>("scale")};
            return nd::Arrays{nd::attention(in[0], in[1], in[2], if_given(in, 3), options, call)};
          },
      .data = {Data::fractions, Data::summands},
      .tolerance = {16, 4},
      .samples = {{{{2, 2, 5, 8}, {2, 2, 7, 8}, {2, 2, 7, 8}}},
                  {{{1, 4, 6, 3}, {1, 2, 9, 3}, {1, 2, 9, 5}, {6, 9}}, causal},
                  {{{2, 1, 7, 2}, {2, 1, 4, 2}, {2, 1, 4, 2}, {2, 1, 1, 4}}, {{"causal", true}, {"scale", -0.5}}},
                  {{{1, 2, 1, 19}, {1, 1, 5, 19}, {1, 1, 5, 19}, {5}}, causal},
                  {{{1, 1, 5, 0}, {1, 1, 3, 0}, {1, 1, 3, 2}}},
                  {{{1, 1, 2, 3}, {1, 1, 0, 3}, {1, 1, 0, 2}}},
                  {{{1, 1, 0, 3}, {1, 1, 2, 3}, {1, 1, 2, 2}}}},
      .large = {{{{1, 2, 130, 16}, {1, 1, 150, 16}, {1, 1, 150, 7}}, causal},
                {{{1, 1, 40, 40}, {1, 1, 70, 40}, {1, 1, 70, 131}, {40, 70}}},
                {{{2, 2, 3, 64}, {2, 2, 300, 64}, {2, 2, 300, 131}}, causal}},
      .known = {{{column({1}), column({0, logl(3)}), column({4, 8})}, {}, {column({7})}},
                {{column({0, 0, 0}), column({0, 0}), column({2, 4})}, causal, {column({0, 2, 3})}},
                {{column({1, 1, 1, 1, NAN}), column({1, NAN}), column({2, NAN}), tensor(DType::boolean, {1, 0})},
                 {},
                 {column({2, 2, 2, 2, NAN})}},
                {{column({1}), column({1, 1}), column({2, NAN}), floats({-INFINITY})}, {}, {column({0})}}},
      .refusals = {{{blank({3, 4}), x, x}, {}, typeid(nd::ShapeError), {"'q'", "[3, 4]"}},
                   {{x, blank({1, 2, 3, 5}), x}, {}, typeid(nd::ShapeError), {"'k'", "[1, 2, 3, 4]", "[1, 2, 3, 5]"}},
                   {{blank({1, 3, 3, 4}), x, x}, {}, typeid(nd::ShapeError), {"'k'", "heads", "[1, 3, 3, 4]"}},
                   {{x, x, blank({1, 2, 2, 4})}, {}, typeid(nd::ShapeError), {"'v'", "[1, 2, 2, 4]"}},
                   {{x, x, x, blank({4})}, {}, typeid(nd::ShapeError), {"'mask'", "[1, 2, 3, 3]", "[4]"}},
                   {{x, x, x, longs({1})}, {}, typeid(nd::DTypeError), {"'mask'", "int64"}},
                   {{x, x, x}, {{"scale", INFINITY}}, typeid(nd::ArgumentError), {"'scale'", "finite"}}}};
}

Tensors rotated(const Tensors& in, const Settings& s) {
  const Tensor& x = in[0];
  const std::int64_t half = x.shape[3] / 2;
  const bool interleaved = s.flag("interleaved");
  return {Tensor::generate(x.dtype, x.shape, [&](const Extents& at) {
    const std::int64_t pair = interleaved ? at[3] / 2 : at[3] % half, gap = interleaved ? 1 : half;
    const int side = (interleaved ? at[3] % 2 == 0 : at[3] < half) ? 1 : -1;
    const Number angle = in[1].at({at[0], at[2]}) * powl(s.number("base", 10000), Number(-pair) / half);
    return rounded(x.at(at) * cosl(angle) - side * x.at({at[0], at[1], at[2], at[3] + side * gap}) * sinl(angle),
                   x.dtype);
  })};
}

OpCases cases_of_rope() {
  const Tensor x = floats({1, 2, 3, 4}, {{1, 1, 1, 4}}), half_turn = tensor(DType::float64, {acosl(-1)});
  return {.op = "rope",
          .reference = rotated,
          .typed =
              [](auto& in, auto& s, auto& call) {
                return nd::Arrays{nd::rope(in[0], in[1], {s.real("base", 10000), s.flag("interleaved")}, call)};
              },
          .data = {Data::summands, Data::bins},
          .tolerance = {4, 4, 256},
          .samples = {{{{2, 3, 5, 8}, {5}}, {}, {}, 100},
                      {{{2, 2, 3, 6}, {2, 3}}, {{"interleaved", true}, {"base", 50}}, {}, 100},
                      {{{3, 1, 2, 2}, {1, 2}}, {}, {}, 100},
                      {{{1, 2, 0, 4}, {0}}}},
          .large = {{{{2, 9, 60, 64}, {2, 60}}, {}, {}, 100}},
          .known = {{{x, half_turn}, {{"base", 4}}, {floats({-1, -4, -3, 2}, x.shape)}},
                    {{x, half_turn}, {{"base", 4}, {"interleaved", true}}, {floats({-1, -2, -4, 3}, x.shape)}},
                    {{floats({1, 0}, {{1, 1, 1, 2}}), longs({16777217})},
                     {},
                     {floats({cosl(16777217), sinl(16777217)}, {{1, 1, 1, 2}})}}},
          .refusals = {{{blank({1, 1, 1, 3}), longs({0})}, {}, typeid(nd::ShapeError), {"'x'", "even"}},
                       {{x, longs({0, 1})}, {}, typeid(nd::ShapeError), {"'positions'", "[1, 1, 1, 4]", "[2]"}},
                       {{x, longs({0})}, {{"base", 0}}, typeid(nd::ArgumentError), {"'base'"}}}};
}

}  // namespace

std::vector<OpCases> attention_cases() { return {cases_of_attention(), cases_of_rope()}; }

}  // namespace tests
