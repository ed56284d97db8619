#include <algorithm>

#include "tests/ops/cases.hpp"

namespace tests {
namespace {

Extents broadcast(Extents a, Extents b) {
  if (a.size() < b.size()) std::swap(a, b);
  std::transform(b.rbegin(), b.rend(), a.rbegin(), a.rbegin(), [](auto x, auto y) { return x == 1 ? y : x; });
  return a;
}

template <class Operator>
Tensors applied(const Tensor& a, const Tensor& b, Operator op) {
  const DType dtype = nd::promote(a.dtype, b.dtype);
  return {Tensor::generate(dtype, broadcast(a.shape, b.shape), [&](const Extents& at) -> Number {
    const Number x = converted(a.at(at), a.dtype, dtype), y = converted(b.at(at), b.dtype, dtype);
    if (!is_floating(dtype)) return wrapped(op(low_bits(x), low_bits(y)), dtype);
    return rounded(op(static_cast<double>(x), static_cast<double>(y)), dtype);
  })};
}

template <class Operator>
OpCases binary_cases(const char* name, decltype(&nd::add) typed, Operator op, const std::vector<Number>& answer) {
  return {.op = name,
          .reference = [op](auto& in, auto&) { return applied(in[0], in[1], op); },
          .typed = [typed](auto& in, auto&, auto& call) { return nd::Arrays{typed(in[0], in[1], {}, call)}; },
          .samples = {{{{}, {}}},
                      {{{5, 37}, {5, 37}}},
                      {{{5, 37}, {37}}},
                      {{{4, 1, 3}, {6, 1}}},
                      {{{}, {40}}},
                      {{{9}, {1}}, {}, DType::float32},
                      {{{9}, {9}}, {}, DType::uint8},
                      {{{0, 3}, {1}}}},
          .large = {{{{300, 250}, {300, 250}}}, {{{100, 333}, {333}}}},
          .known = {{{floats({1, 2}, {{2, 1}}), longs({3, 4})}, {}, {floats(answer, {{2, 2}})}}},
          .refusals =
              {{{blank({2, 3}), blank({4})}, {}, typeid(nd::ShapeError), {"[2, 3]", "[4]"}},
               {{blank({1}, DType::uint64), blank({1}, DType::int8)}, {}, typeid(nd::DTypeError), {"uint64", "int8"}}}};
}

}  // namespace

std::vector<OpCases> elementwise_cases() {
  return {binary_cases("add", nd::add, std::plus(), {4, 5, 5, 6}),
          binary_cases("multiply", nd::multiply, std::multiplies(), {3, 4, 6, 8})};
}

}  // namespace tests
