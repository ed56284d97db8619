// The cases of linear, einsum and the norms.
#include <map>

#include "tests/ops/cases.hpp"
#include "tests/ops/layers.hpp"

namespace tests {
namespace {

Number activated(Number x, nd::Activation activation) {
  switch (activation) {
    case nd::Activation::relu: return x < 0 ? 0 : x;
    case nd::Activation::gelu: return x * (1 + erfl(x / sqrtl(2))) / 2;
    case nd::Activation::gelu_tanh: return x * (1 + tanhl(sqrtl(2 / acosl(-1)) * (x + 0.044715L * x * x * x))) / 2;
    case nd::Activation::silu: return x / (1 + expl(-x));
    default: return x;
  }
}

Tensors linear_of(const Tensors& in, const Settings& s) {
  const std::int64_t features = in[1].shape[0], depth = in[1].shape[1];
  const nd::Activation activation = s.choice("activation", nd::Activation::none);
  Extents shape = in[0].shape;
  shape.back() = features;
  Tensor result = Tensor::zeros(promoted(in), shape);
  for (std::int64_t i = 0; i < product(shape); ++i) {
    Number sum = in.size() > 2 ? in[2].values[i % features] : 0;
    for (std::int64_t k = 0; k < depth; ++k)
      sum += in[0].values[i / features * depth + k] * in[1].values[i % features * depth + k];
    result.values[i] = rounded(activated(sum, activation), result.dtype);
  }
  return {result};
}

OpCases linear_cases() {
  const Tensor x = floats({1, 2, -3, 1}, {{2, 2}}), weight = floats({1, 1, 2, 0, 0, -1}, {{3, 2}});
  return {.op = "linear",
          .reference = linear_of,
          .typed =
              [](auto& in, auto& s, auto& call) {
                const nd::LinearOptions options{s.choice("activation", nd::Activation::none), s.flag("tf32")};
                return nd::Arrays{nd::linear(in[0], in[1], if_given(in, 2), options, call)};
              },
          .data = {Data::summands},
          .tolerance = {4, 1},
          .samples = {{{{5, 8}, {16, 8}, {16}}},
                      {{{7}, {3, 7}}},
                      {{{2, 3, 5}, {4, 5}, {4}}, {{"activation", "relu"}}},
                      {{{9, 8}, {8, 8}, {8}}, {{"activation", "gelu"}}},
                      {{{3, 2}, {6, 2}}, {{"activation", "gelu_tanh"}}},
                      {{{4, 3}, {1, 3}, {1}}, {{"activation", "silu"}}},
                      {{{3, 0}, {2, 0}, {2}}},
                      {{{0, 3}, {2, 3}}}},
          .large = {{{{3, 50, 72}, {136, 72}, {136}}, {{"tf32", true}}},
                    {{{13, 1100}, {83, 1100}, {83}}, {{"activation", "relu"}}},
                    {{{1100, 9}, {70, 9}}, {{"activation", "gelu"}}},
                    {{{1, 300}, {500, 300}, {500}}}},
          .known = {{{x, weight, floats({10, 0, 0})}, {}, {floats({13, 2, -2, 8, -6, -1}, {{2, 3}})}},
                    {{x, weight}, {{"activation", "relu"}}, {floats({3, 2, 0, 0, 0, 0}, {{2, 3}})}},
                    {{floats({NAN}), floats({1}, {{1, 1}}), floats({1})}, {{"activation", "relu"}}, {floats({NAN})}}},
          .refusals = {{{x, blank({2, 3})}, {}, typeid(nd::ShapeError), {"'weight'", "[2, 2]", "[2, 3]"}},
                       {{x, weight, blank({2})}, {}, typeid(nd::ShapeError), {"'bias'", "[3, 2]", "got [2]"}},
                       {{blank({}), weight}, {}, typeid(nd::ShapeError), {"'x'", "rank 1"}},
                       {{x, weight}, {{"activation", "tanh"}}, typeid(nd::ArgumentError), {"gelu_tanh"}},
                       {{longs({1, 2}), weight}, {}, typeid(nd::DTypeError), {"'x'", "int64"}}}};
}

/// One loop over all the labels. The axes of an ellipsis get digits, counted down from 9 at the last.
Tensors einsum_of(const Tensors& in, const Settings& s) {
  const std::string equation = *s.find("equation")->word();
  const std::size_t arrow = equation.find("->");
  const auto spelt_out = [](std::string labels, std::size_t axes) {
    const std::size_t at = labels.find("...");
    return at == std::string::npos ? labels : labels.replace(at, 3, std::string("0123456789").substr(10 - axes));
  };
  std::vector<std::string> inputs;
  std::map<char, std::int64_t> extents, uses;
  std::string rest = equation.substr(0, arrow) + ',', implied = "...";
  for (const Tensor& x : in) {
    const std::string own = rest.substr(0, rest.find(','));
    rest.erase(0, own.size() + 1);
    inputs.push_back(spelt_out(own, x.shape.size() + 3 - own.size()));
    for (int axis = 0; axis < x.rank(); ++axis) {
      const char label = inputs.back()[axis];
      if (++uses[label] == 1 || x.shape[axis] != 1) extents[label] = x.shape[axis];
    }
  }
  std::size_t digits = 0;
  for (const auto& [label, count] : uses) {
    if (label <= '9') ++digits;
    else if (count == 1) implied += label;
  }
  std::string order = spelt_out(arrow == std::string::npos ? implied : equation.substr(arrow + 2), digits);
  Extents shape, all;
  for (const char label : order) shape.push_back(extents[label]);
  for (const auto& [label, extent] : extents) {
    if (order.find(label) == std::string::npos) order += label;
  }
  for (const char label : order) all.push_back(extents[label]);

  Tensor result = Tensor::zeros(promoted(in), shape);
  std::int64_t visit = 0;
  for_each_index(all, [&](const Extents& at) {
    Number term = 1;
    for (std::size_t i = 0; i < in.size(); ++i) {
      Extents own;
      for (const char label : inputs[i]) own.push_back(at[order.find(label)]);
      term *= in[i].at(own);
    }
    result.values[visit++ / (product(all) / product(shape))] += term;
  });
  for (Number& value : result.values) value = rounded(value, result.dtype);
  return {result};
}

OpCases einsum_cases() {
  const Tensor x = floats({1, 2, 3, 4}, {{2, 2}});
  const auto sample = [](const char* equation, const std::vector<Extents>& shapes) {
    return Sample{shapes, {{"equation", equation}}};
  };
  const auto refusal = [](const char* equation, const Tensors& inputs, std::type_index error, const char* words) {
    return Refusal{inputs, {{"equation", equation}}, error, {words}};
  };
  return {.op = "einsum",
          .reference = einsum_of,
          .typed = [](auto& in, auto& s,
                      auto& call) { return nd::Arrays{nd::einsum(in, {*s.find("equation")->word()}, call)}; },
          .data = {Data::summands},
          .samples = {sample("bij,bjk->bki", {{2, 3, 4}, {2, 4, 5}}), sample("ba", {{3, 3}}),
                      sample("iji->j", {{3, 2, 3}}), sample("iii,ij", {{2, 2, 2}, {2, 3}}), sample("i,A", {{3}, {4}}),
                      sample("...i,j...i->j...", {{2, 1, 4}, {2, 3, 4}}), sample("ij,ij->j", {{1, 3}, {4, 3}}),
                      sample("ab,cd,bc,e->da", {{2, 3}, {4, 2}, {3, 4}, {2}}), sample("i,i,i", {{4}, {4}, {4}}),
                      sample(",", {{}, {}}), sample("ij,jk", {{2, 0}, {0, 3}}), sample("ij->i", {{0, 2}})},
          .large = {sample("bhqd,bkhd->bhqk", {{2, 2, 20, 24}, {2, 18, 2, 24}})},
          .known = {{{x, x}, {{"equation", "ij,kj"}}, {floats({5, 11, 11, 25}, {{2, 2}})}},
                    {{x}, {{"equation", "ii"}}, {floats({5}, Extents{})}},
                    {{x}, {{"equation", "aB"}}, {floats({1, 3, 2, 4}, {{2, 2}})}}},
          .refusals = {refusal("ij,jk", {x, blank({3, 2})}, typeid(nd::ShapeError), "'j' must have one extent, got 2"),
                       refusal("ii", {blank({1, 2})}, typeid(nd::ShapeError), "[1, 2]"),
                       refusal("i", {x}, typeid(nd::ShapeError), "[2, 2]"),
                       refusal("ijk...", {x}, typeid(nd::ShapeError), "[2, 2]"),
                       refusal("ij,jk", {x}, typeid(nd::ArgumentError), "1 arrays"),
                       refusal("i.j", {x}, typeid(nd::ArgumentError), "only letters"),
                       refusal("ij->k", {x}, typeid(nd::ArgumentError), "'k'"),
                       refusal("ij->ii", {x}, typeid(nd::ArgumentError), "once"),
                       refusal("...j->j", {x}, typeid(nd::ArgumentError), "'...' in its result")}};
}

Tensors normalized(const Tensors& in, const Settings& s, bool centres) {
  Tensor result = Tensor::zeros(promoted(in), in[0].shape);
  const std::int64_t length = in[0].shape.back();
  for (std::int64_t first = 0; first < product(result.shape); first += length) {
    const std::span row(&in[0].values[first], length);
    const Number origin = centres ? row[0] : 0;
    Number mean = 0, variance = 0;
    for (const Number x : row) mean += centres ? (x - origin) / length : 0;
    for (const Number x : row) variance += (x - origin - mean) * (x - origin - mean) / length;
    const Number deviation = sqrtl(variance + s.real("epsilon", 1e-5));
    for (std::int64_t i = 0; i < length; ++i) {
      const Number scaled = (row[i] - origin - mean) / deviation * (in.size() > 1 ? in[1].values[i] : 1);
      result.values[first + i] = rounded(scaled + (in.size() > 2 ? in[2].values[i] : 0), result.dtype);
    }
  }
  return {result};
}

OpCases norm_cases(bool centres) {
  const auto with_vectors = [&](const Extents& shape, const nd::Attributes& attributes = {}) {
    Sample sample{{shape}, attributes};
    sample.shapes.resize(centres ? 3 : 2, {shape.back()});
    return sample;
  };
  const auto doubles = [](const std::vector<Number>& values) { return tensor(DType::float64, values); };
  OpCases cases{
      .op = centres ? "layer_norm" : "rms_norm",
      .reference = [centres](auto& in, auto& s) { return normalized(in, s, centres); },
      .typed =
          [centres](auto& in, auto& s, auto& call) {
            const double epsilon = s.real("epsilon", 1e-5);
            return nd::Arrays{centres ? nd::layer_norm(in[0], if_given(in, 1), if_given(in, 2), {epsilon}, call)
                                      : nd::rms_norm(in[0], if_given(in, 1), {epsilon}, call)};
          },
      .data = {Data::awkward, Data::summands},
      .tolerance = {4, 4, 16},
      .samples = {with_vectors({5, 37}),
                  with_vectors({2, 3, 16}, {{"epsilon", 0.5}}),
                  {{{3, 70}}},
                  {{{4, 1}}},
                  {{{9}, {9}}},
                  {{{0, 3}}},
                  {{{3, 0}}}},
      .large = {with_vectors({100, 768}), with_vectors({3, 1100}), {{{2, 9001}}}, {{{9000, 3}}}},
      .known = {{{floats({-0x1p100L, 0x1p100L}), floats({2, 3})}, {}, {floats({-2, 3})}},
                {{doubles({-0x1p1023L, 0x1p1023L})}, {}, {doubles({-1, 1})}},
                {{doubles({-0x1p-1070L, 0x1p-1070L})}, {{"epsilon", 0}}, {doubles({-1, 1})}},
                {{floats({-3, 3})}, {{"epsilon", 7}}, {floats({-0.75, 0.75})}}},
      .refusals = {{{blank({2, 3}), blank({2})}, {}, typeid(nd::ShapeError), {"'weight'", "[2, 3]", "got [2]"}},
                   {{blank({})}, {}, typeid(nd::ShapeError), {"'x'", "rank 1"}},
                   {{blank({2})}, {{"epsilon", -1}}, typeid(nd::ArgumentError), {"'epsilon'", "-1"}},
                   {{longs({1})}, {}, typeid(nd::DTypeError), {"'x'", "int64"}}}};
  if (centres) {
    cases.known.push_back({{floats({16777214, 16777215})}, {{"epsilon", 0}}, {floats({-1, 1})}});
    cases.known.push_back({{doubles({0x1p52L, 0x1p52L + 1})}, {{"epsilon", 0}}, {doubles({-1, 1})}});
    cases.known.push_back({{doubles(std::vector<Number>(7, 1.1e300))}, {}, {doubles(std::vector<Number>(7, 0))}});
  }
  return cases;
}

}  // namespace

std::vector<OpCases> layer_cases() { return {linear_cases(), einsum_cases(), norm_cases(true), norm_cases(false)}; }

}  // namespace tests
