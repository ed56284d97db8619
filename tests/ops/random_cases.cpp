#include <array>
#include <numbers>
#include <numeric>

#include "tests/ops/cases.hpp"
#include "tests/support/philox.hpp"

namespace tests {
namespace {

using Rule = Number (*)(std::array<Number, 2>, DType, const Settings&);

Number uniform(std::array<Number, 2> u, DType dtype, const Settings& s) {
  const int digits = std::array{11, 8, 24, 53}[static_cast<int>(dtype) - static_cast<int>(DType::float16)];
  const Number low = s.number("low"), high = s.number("high", 1);
  const Number value = rounded(low + (high - low) * std::ldexp(std::floor(std::ldexp(u[0], digits)), -digits), dtype);
  return value < high ? value : low;
}

Number integer(std::array<Number, 2> u, DType /*dtype*/, const Settings& s) {
  return s.number("low") + std::floor(u[0] * (s.number("high") - s.number("low")));
}

Number normal(std::array<Number, 2> u, DType dtype, const Settings& s) {
  const Number z = std::sqrt(-2 * std::log(u[0])) * std::cos(2 * std::numbers::pi_v<Number> * u[1]);
  return rounded(s.number("mean") + s.number("stdev", 1) * z, dtype);
}

OpCases drawing(const char* op, Rule rule, const nd::Attributes& range, const std::vector<DType>& dtypes,
                const Tensor& known) {
  OpCases cases{.op = op, .data = {Data::spread}};
  cases.reference = [rule, usual = known.dtype](const Tensors& in, const Settings& s) {
    const DType dtype = s.dtype().value_or(usual);
    const std::uint64_t counter = in.empty() ? 0 : low_bits(in[0].values[0]);
    std::uint64_t position = 0;
    return Tensors{Tensor::generate(dtype, *s.list("shape"), [&](auto&) {
      return rule(philox_fractions(position++, counter, low_bits(s.number("seed"))), dtype, s);
    })};
  };
  for (const DType dtype : dtypes) {
    for (const std::vector<Extents>& inputs : {std::vector<Extents>{}, std::vector<Extents>(1)}) {
      cases.samples.push_back({inputs, range});
      nd::Attributes& attributes = cases.samples.back().attributes;
      attributes.insert(attributes.end(),
                        {{"shape", {5, 59}}, {"seed", UINT64_MAX - cases.samples.size()}, {"dtype", dtype}});
    }
  }
  cases.known = {{{}, {{"shape", 1}, {"seed", 0}}, {known}}};
  cases.refusals = {{{}, {{"seed", 0.5}}, typeid(nd::ArgumentError), {"'seed'", "0.5"}},
                    {{}, {{"seed", 1}, {"dtype", "bool"}}, typeid(nd::DTypeError), {"'dtype'", "bool"}},
                    {{longs({1})}, {{"seed", 1}}, typeid(nd::ShapeError), {"'counter'", "[1]"}}};
  for (Refusal& refusal : cases.refusals) {
    refusal.attributes.push_back({"shape", 1});
    refusal.attributes.insert(refusal.attributes.end(), range.begin(), range.end());
  }
  return cases;
}

Tensors shuffled(const Tensors& in, const Settings& s) {
  std::vector<Number> order(s.integer("count"));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Number position) {
    return philox_fractions(low_bits(position), in.empty() ? 0 : low_bits(in[0].values[0]),
                            low_bits(s.number("seed")))[0];
  });
  return {longs(order)};
}

}  // namespace

// The known answers come from Philox4x32-10's published result for zeros: 6627e8d5 e169c58d bc57ac4c 9b00dbd8.
std::vector<OpCases> random_cases() {
  const std::vector<DType> float_dtypes{DType::float16, DType::bfloat16, DType::float32, DType::float64};
  OpCases uniforms =
      drawing("random_uniform", uniform, {{"low", 100}, {"high", 104}}, float_dtypes, floats({0xE169C5p-24}));
  uniforms.typed = [](auto& in, auto& s, auto& call) {
    const nd::RandomUniformOptions options{*s.list("shape"), s.scalar("seed"), s.scalar("low"), s.scalar("high"),
                                           *s.dtype()};
    return nd::Arrays{in.empty() ? nd::random_uniform(options, call) : nd::random_uniform(in[0], options, call)};
  };
  uniforms.refusals.push_back(
      {{}, {{"shape", 1}, {"seed", 1}, {"low", 1}}, typeid(nd::ArgumentError), {"'high'", "'low'"}});

  OpCases integers = drawing("random_integers", integer, {{"low", 3}, {"high", 128}},
                             {DType::int8, DType::uint16, DType::int32, DType::uint64}, longs({0xE169C58D - 5LL}));
  integers.typed = [](auto& in, auto& s, auto& call) {
    const nd::RandomIntegersOptions options{*s.list("shape"), s.scalar("seed"), s.scalar("low"), s.scalar("high"),
                                            *s.dtype()};
    return nd::Arrays{in.empty() ? nd::random_integers(options, call) : nd::random_integers(in[0], options, call)};
  };
  integers.known[0].attributes.insert(integers.known[0].attributes.end(), {{"low", -5}, {"high", (1LL << 32) - 5}});
  integers.refusals.push_back(
      {{}, {{"shape", 1}, {"seed", 1}, {"high", 129}, {"dtype", "int8"}}, typeid(nd::ArgumentError), {"int8", "129"}});

  OpCases normals =
      drawing("random_normal", normal, {{"mean", 1}, {"stdev", 0.5}}, float_dtypes, floats({-0.39766754}));
  normals.typed = [](auto& in, auto& s, auto& call) {
    const nd::RandomNormalOptions options{*s.list("shape"), s.scalar("seed"), s.scalar("mean"), s.scalar("stdev"),
                                          *s.dtype()};
    return nd::Arrays{in.empty() ? nd::random_normal(options, call) : nd::random_normal(in[0], options, call)};
  };
  normals.tolerance = {64, 1};

  const OpCases permutations{
      .op = "random_permutation",
      .reference = shuffled,
      .typed =
          [](auto& in, auto& s, auto& call) {
            const nd::RandomPermutationOptions options{s.integer("count"), s.scalar("seed")};
            return nd::Arrays{in.empty() ? nd::random_permutation(options, call)
                                         : nd::random_permutation(in[0], options, call)};
          },
      .data = {Data::spread},
      .samples = {{{}, {{"count", 300}, {"seed", 1}}},
                  {{Extents{}}, {{"count", 9}, {"seed", -1}}},
                  {{}, {{"count", 0}, {"seed", 1}}}},
      .known = {{{}, {{"count", 1}, {"seed", 0}}, {longs({0})}}},
      .refusals = {{{}, {{"count", -1}, {"seed", 0}}, typeid(nd::ArgumentError), {"'count'", "-1"}}}};
  return {uniforms, integers, normals, permutations};
}

}  // namespace tests
