#include <algorithm>
#include <variant>

#include "tests/ops/cases.hpp"

namespace tests {
namespace {

/// From the dtype that the op works in, and an element of each input in that dtype.
using Rule = std::function<Number(DType, const Numbers&)>;

enum class Works : std::uint8_t { promoted, in_numbers, in_floats, in_bool, giving_bool };

Tensors applied(const Tensors& in, Works works, const Rule& rule, bool chooses) {
  DType dtype = works == Works::in_bool ? DType::boolean : in.back().dtype;
  Extents shape;
  for (const Tensor& input : in) {
    shape = broadcast(shape, input.shape);
    if (works == Works::in_bool || works == Works::giving_bool) continue;
    if (!(chooses && &input == in.data())) dtype = nd::promote(dtype, input.dtype);
  }
  if (works == Works::in_floats) dtype = floating(dtype);
  const DType result = works == Works::giving_bool ? DType::boolean : dtype;
  return {Tensor::generate(result, shape, [&](const Extents& at) {
    Numbers elements;
    for (const Tensor& input : in) {
      const DType own = works == Works::giving_bool   ? input.dtype
                        : chooses && elements.empty() ? DType::boolean
                                                      : dtype;
      elements.push_back(converted(input.at(at), input.dtype, own));
    }
    return rounded(rule(dtype, elements), result);
  })};
}

/// An operator on doubles, or on integers' bits.
template <class Operator>
Rule arithmetic(Operator op) {
  return [op](DType dtype, const Numbers& x) -> Number {
    if constexpr (std::invocable<Operator, double, double>) {
      if (is_floating(dtype)) return op(static_cast<double>(x[0]), static_cast<double>(x.back()));
    }
    return wrapped(op(low_bits(x[0]), low_bits(x.back())), dtype);
  };
}

Rule of_one(Number (*f)(Number)) {
  return [f](DType, const Numbers& x) { return f(x[0]); };
}
template <class F>
Rule of_two(F f) {
  return [f](DType, const Numbers& x) { return static_cast<Number>(f(x[0], x[1])); };
}

Number larger(Number a, Number b) { return std::isnan(a) || std::isnan(b) ? NAN : std::max(a, b); }
Number smaller(Number a, Number b) { return -larger(-a, -b); }
Number negated(DType dtype, Number x) { return is_floating(dtype) ? -x : wrapped(0 - low_bits(x), dtype); }

Number floored_rest(DType dtype, const Numbers& x) {
  if (x[1] == 0 && !is_floating(dtype)) return 0;
  const Number rest = std::fmod(x[0], x[1]);
  return rest != 0 && std::signbit(rest) != std::signbit(x[1]) ? rest + x[1] : rest;
}

Number floored_quotient(DType dtype, const Numbers& x) {
  if (x[1] == 0) return is_floating(dtype) ? x[0] / x[1] : 0;
  if (!is_floating(dtype)) {
    const auto whole = static_cast<__int128>(x[0]) - static_cast<__int128>(floored_rest(dtype, x));
    return wrapped(static_cast<std::uint64_t>(whole / static_cast<__int128>(x[1])), dtype);
  }
  if (std::isinf(x[1]) && std::isfinite(x[0])) return x[0] * x[1] < 0 ? -1 : 0;
  return std::isinf(x[0]) ? NAN : std::floor(x[0] / x[1]);
}

std::uint64_t wrapping_power(std::uint64_t base, std::uint64_t exponent) {
  return exponent == 0 ? 1 : wrapping_power(base * base, exponent / 2) * (exponent % 2 == 0 ? 1 : base);
}

Number power(DType dtype, const Numbers& x) {
  if (is_floating(dtype)) return std::pow(x[0], x[1]);
  if (x[1] < 0) return std::abs(x[0]) == 1 ? std::pow(x[0], x[1]) : 0;
  return wrapped(wrapping_power(low_bits(x[0]), low_bits(x[1])), dtype);
}

Number inverted(DType dtype, const Numbers& x) { return lowest(dtype) + highest(dtype) - x[0]; }
bool shifts_out(DType dtype, Number distance) { return !(distance >= 0 && distance < 8 * size_of(dtype)); }
Number shifted_left(DType dtype, const Numbers& x) {
  return shifts_out(dtype, x[1]) ? 0 : wrapped(low_bits(x[0]) << low_bits(x[1]), dtype);
}
Number shifted_right(DType dtype, const Numbers& x) {
  return std::floor(std::ldexp(x[0], shifts_out(dtype, x[1]) ? -99 : -int(x[1])));
}

/// One line of the table. `known` is an element of each input and then the result, as int8 if `integers`, else float32.
struct Row {
  const char* name;
  std::variant<decltype(&nd::abs), decltype(&nd::add), decltype(&nd::clip)> typed;
  Works works;
  Rule rule;
  Numbers known;
  Tolerance tolerance;
};

Samples samples_for(std::size_t inputs, bool takes_floats) {
  if (inputs == 1) return {{{{}}}, {{{5, 37}}}, {{{0, 3}}}};
  if (inputs == 3)
    return {{{{5, 37}, {5, 37}, {5, 37}}}, {{{4, 1, 3}, {}, {6, 1}}}, {{{9}, {9}, {1}}, {}, DType::float32}};
  return {{{{}, {}}},   {{{5, 37}, {5, 37}}}, {{{4, 1, 3}, {6, 1}}},
          {{{}, {40}}}, {{{0, 3}, {1}}},      {{{9}, {9}}, {}, takes_floats ? DType::float32 : DType::uint8}};
}

OpCases cases_for(const Row& row) {
  const std::string name = row.name;
  const std::size_t inputs = row.known.size() - 1;
  const bool integers = name.starts_with("bitwise");
  const bool tests = row.works == Works::giving_bool || row.works == Works::in_bool;
  const DType dtype = integers ? DType::int8 : DType::float32;
  OpCases cases{
      .op = name,
      .reference = [row](auto& in,
                         auto&) { return applied(in, row.works, row.rule, row.name == std::string("where")); },
      .typed =
          [typed = row.typed](const nd::Arrays& in, auto&, const nd::Call& call) {
            if (typed.index() == 0) return nd::Arrays{std::get<0>(typed)(in[0], {}, call)};
            if (typed.index() == 1) return nd::Arrays{std::get<1>(typed)(in[0], in[1], {}, call)};
            return nd::Arrays{std::get<2>(typed)(in[0], in[1], in[2], {}, call)};
          },
      .tolerance = row.tolerance,
      .needs_numbers = row.works == Works::in_numbers,
      .samples = samples_for(inputs, !integers),
      .known = {{{}, {}, {tensor(tests ? DType::boolean : dtype, {row.known.back()})}}}};
  for (std::size_t i = 0; i < inputs; ++i) cases.known[0].inputs.push_back(tensor(dtype, {row.known[i]}));
  if (name == "add")
    cases.large = {{{{300, 250}, {300, 250}}},
                   {{{100, 333}, {333}}},
                   {{{9, 9001}, {9, 1}}},
                   {{{3000, 3}, {3}}},
                   {{{40, 70, 5}, {40, 1, 5}}, {}, DType::uint8}};
  if (name == "where") cases.large = {{{{300, 251}, {300, 251}, {}}}};
  if (inputs == 2) {
    cases.refusals = {
        {{blank({2, 3}, dtype), blank({4}, dtype)}, {}, typeid(nd::ShapeError), {"'b'", "[2, 3]", "[4]"}}};
    if (row.works != Works::in_floats && !tests) {
      cases.refusals.push_back(
          {{blank({1}, DType::uint64), blank({1}, DType::int8)}, {}, typeid(nd::DTypeError), {"uint64", "int8"}});
    }
  }
  if (cases.needs_numbers)
    cases.refusals.push_back({Tensors(inputs, blank({1}, DType::boolean)), {}, typeid(nd::DTypeError), {"bool"}});
  if (integers) cases.refusals.push_back({Tensors(inputs, blank({1})), {}, typeid(nd::DTypeError), {"float32"}});
  return cases;
}

std::vector<Row> exact_rows() {
  using enum Works;
  // clang-format off
  return {
      {"add", nd::add, promoted, arithmetic(std::plus()), {1, 2, 3}},
      {"subtract", nd::subtract, in_numbers, arithmetic(std::minus()), {1, 3, -2}},
      {"multiply", nd::multiply, promoted, arithmetic(std::multiplies()), {2, 3, 6}},
      {"square", nd::square, promoted, arithmetic(std::multiplies()), {-3, 9}},
      {"remainder", nd::remainder, in_numbers, floored_rest, {-7, 2, 1}, {1}},
      {"floor_divide", nd::floor_divide, in_numbers, floored_quotient, {1, 0.1F, 9}, {2}},
      {"pow", nd::pow, in_numbers, power, {2, -2, 0.25}, {4}},
      {"maximum", nd::maximum, promoted, of_two(larger), {1, NAN, NAN}},
      {"minimum", nd::minimum, promoted, of_two(smaller), {NAN, 1, NAN}},
      {"clip", nd::clip, promoted, [](DType, auto& x) { return smaller(larger(x[0], x[1]), x[2]); }, {5, 1, 3, 3}},
      {"where", nd::where, promoted, [](DType, auto& x) { return x[0] != 0 ? x[1] : x[2]; }, {NAN, 1, 2, 1}},
      {"abs", nd::abs, promoted, [](DType dtype, auto& x) { return x[0] < 0 ? negated(dtype, x[0]) : x[0]; }, {-2, 2}},
      {"negative", nd::negative, in_numbers, [](DType dtype, auto& x) { return negated(dtype, x[0]); }, {2, -2}},
      {"sign", nd::sign, in_numbers, of_one([](Number x) { return x > 0 ? 1 : x < 0 ? -1 : x; }), {-0.5, -1}},
      {"relu", nd::relu, in_numbers, of_one([](Number x) { return larger(x, 0); }), {NAN, NAN}},
      {"floor", nd::floor, promoted, of_one(floorl), {-1.5, -2}},
      {"ceil", nd::ceil, promoted, of_one(ceill), {-1.5, -1}},
      {"round", nd::round, promoted, of_one(nearbyintl), {2.5, 2}},
      {"trunc", nd::trunc, promoted, of_one(truncl), {-1.75, -1}},
      {"equal", nd::equal, giving_bool, of_two(std::equal_to()), {NAN, NAN, 0}},
      {"not_equal", nd::not_equal, giving_bool, of_two(std::not_equal_to()), {NAN, NAN, 1}},
      {"less", nd::less, giving_bool, of_two(std::less()), {-0.0, 0, 0}},
      {"less_equal", nd::less_equal, giving_bool, of_two(std::less_equal()), {1, NAN, 0}},
      {"greater", nd::greater, giving_bool, of_two(std::greater()), {2, 1, 1}},
      {"greater_equal", nd::greater_equal, giving_bool, of_two(std::greater_equal()), {1, 1, 1}},
      {"isnan", nd::isnan, giving_bool, of_one([](Number x) -> Number { return std::isnan(x); }), {NAN, 1}},
      {"isinf", nd::isinf, giving_bool, of_one([](Number x) -> Number { return std::isinf(x); }), {-INFINITY, 1}},
      {"isfinite", nd::isfinite, giving_bool, of_one([](Number x) -> Number { return std::isfinite(x); }), {NAN, 0}},
      {"logical_and", nd::logical_and, in_bool, of_two(std::logical_and()), {0.5, NAN, 1}},
      {"logical_or", nd::logical_or, in_bool, of_two(std::logical_or()), {0, -0.0, 0}},
      {"logical_xor", nd::logical_xor, in_bool, of_two(std::not_equal_to()), {1, 2, 0}},
      {"logical_not", nd::logical_not, in_bool, of_one([](Number x) { return 1 - x; }), {3, 0}},
      {"bitwise_and", nd::bitwise_and, promoted, arithmetic(std::bit_and()), {6, 3, 2}},
      {"bitwise_or", nd::bitwise_or, promoted, arithmetic(std::bit_or()), {6, 3, 7}},
      {"bitwise_xor", nd::bitwise_xor, promoted, arithmetic(std::bit_xor()), {6, 3, 5}},
      {"bitwise_invert", nd::bitwise_invert, promoted, inverted, {5, -6}},
      {"bitwise_left_shift", nd::bitwise_left_shift, in_numbers, shifted_left, {3, 6, -64}},
      {"bitwise_right_shift", nd::bitwise_right_shift, in_numbers, shifted_right, {-5, 100, -1}},
  };
  // clang-format on
}

std::vector<Row> maths_rows() {
  const auto row = [](const char* name, decltype(&nd::abs) typed, Number (*f)(Number), const Numbers& known,
                      double scale = 0) { return Row{name, typed, Works::in_floats, of_one(f), known, {4, scale}}; };
  return {
      {"divide",
       nd::divide,
       Works::in_floats,
       of_two([](Number a, Number b) { return double(a) / double(b); }),
       {1, 0, INFINITY}},
      {"atan2", nd::atan2, Works::in_floats, of_two(atan2l), {1, -1, 2.35619449}, {4}},
      row("sqrt", nd::sqrt, sqrtl, {9, 3}),
      row("rsqrt", nd::rsqrt, [](Number x) { return 1 / sqrtl(x); }, {4, 0.5}),
      row("reciprocal", nd::reciprocal, [](Number x) { return 1 / x; }, {4, 0.25}),
      row("exp", nd::exp, expl, {1, 2.71828183}),
      row("expm1", nd::expm1, expm1l, {0x1p-40, 0x1p-40}),
      row("log", nd::log, logl, {2, 0.69314718}),
      row("log1p", nd::log1p, log1pl, {0x1p-40, 0x1p-40}),
      row("log2", nd::log2, log2l, {8, 3}),
      row("log10", nd::log10, log10l, {100, 2}),
      row("sin", nd::sin, sinl, {1, 0.84147098}),
      row("cos", nd::cos, cosl, {1, 0.54030231}),
      row("tan", nd::tan, tanl, {1, 1.55740772}),
      row("asin", nd::asin, asinl, {1, 1.57079633}),
      row("acos", nd::acos, acosl, {-1, 3.14159265}),
      row("atan", nd::atan, atanl, {1, 0.78539816}),
      row("sinh", nd::sinh, sinhl, {1, 1.17520119}),
      row("cosh", nd::cosh, coshl, {1, 1.54308063}),
      row("tanh", nd::tanh, tanhl, {1, 0.76159416}),
      row("asinh", nd::asinh, asinhl, {1, 0.88137359}),
      row("acosh", nd::acosh, acoshl, {2, 1.31695790}),
      row("atanh", nd::atanh, atanhl, {0.5, 0.54930614}),
      row("erf", nd::erf, erfl, {1, 0.84270079}),
      row("sigmoid", nd::sigmoid, [](Number x) { return 1 / (1 + expl(-x)); }, {-100, 3.72007598e-44}),
      row(
          "silu", nd::silu, [](Number x) { return x == -INFINITY ? 0 : x / (1 + expl(-x)); }, {-INFINITY, 0}, 1e-30),
  };
}

Number gelu_of(Number x) { return x == -INFINITY ? 0 : x * (1 + erfl(x / sqrtl(2))) / 2; }
Number approximate_gelu_of(Number x) {
  return x == -INFINITY ? 0 : x * (1 + tanhl(sqrtl(2 / acosl(-1)) * (x + 0.044715L * x * x * x))) / 2;
}

OpCases gelu_cases() {
  const nd::Attributes approximate{{"approximate", true}};
  OpCases cases = cases_for({"gelu", {}, Works::in_floats, {}, {1, 0.84134475}, {4, 1}});
  cases.reference = [](auto& in, auto& s) {
    return applied(in, Works::in_floats, of_one(s.flag("approximate") ? approximate_gelu_of : gelu_of), false);
  };
  cases.typed = [](auto& in, auto& s, auto& call) {
    return nd::Arrays{nd::gelu(in[0], {s.flag("approximate")}, call)};
  };
  cases.samples.push_back({{{5, 37}}, approximate});
  cases.known.push_back({{floats({1, -INFINITY, INFINITY})}, approximate, {floats({0.84119199, 0, INFINITY})}});
  return cases;
}

}  // namespace

std::vector<OpCases> elementwise_cases() {
  std::vector<OpCases> cases{gelu_cases()};
  for (const auto rows : {exact_rows, maths_rows}) std::ranges::transform(rows(), std::back_inserter(cases), cases_for);
  return cases;
}

}  // namespace tests
