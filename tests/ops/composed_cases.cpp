#include <cfloat>

#include "tests/ops/cases.hpp"

namespace tests {
namespace {

Tensors finite(const Tensors& in, const Settings& settings) {
  Tensor result = in[0];
  if (!is_floating(result.dtype)) return {result};
  const int kind = static_cast<int>(result.dtype) - static_cast<int>(DType::float16);
  const Number most = std::array<Number, 4>{65504, 0x1.FEp127, FLT_MAX, DBL_MAX}[kind];
  for (Number& x : result.values) {
    if (std::isnan(x)) x = settings.number("nan");
    else if (std::isinf(x)) x = x > 0 ? settings.number("posinf", most) : settings.number("neginf", -most);
  }
  return {result};
}

Tensors close(const Tensors& in, const Settings& settings) {
  return {Tensor::generate(DType::boolean, broadcast(in[0].shape, in[1].shape), [&](const Extents& at) {
    const Number a = in[0].at(at), b = in[1].at(at);
    if (std::isnan(a) && std::isnan(b)) return settings.flag("equal_nan");
    return std::isinf(b)
               ? a == b
               : std::abs(a - b) <= settings.number("atol", 1e-8) + settings.number("rtol", 1e-5) * std::abs(b);
  })};
}

OpCases closeness(const char* op, decltype(&nd::isclose) typed, const Tensor& known) {
  return {.op = op,
          .reference =
              [reduces = known.rank() == 0](auto& in, auto& s) {
                return reduces ? cases_of("reduce_all").reference(close(in, s), s) : close(in, s);
              },
          .typed =
              [typed](auto& in, auto& s, auto& call) {
                return nd::Arrays{
                    typed(in[0], in[1], {s.real("rtol", 1e-5), s.real("atol", 1e-8), s.flag("equal_nan")}, call)};
              },
          .data = {Data::gaps},
          .samples = {{{{5, 9}, {9}}, {{"rtol", 0.25}, {"atol", 1}}},
                      {.shapes = {{30}, {4, 1}}, .attributes = {{"equal_nan", true}}, .data = {Data::extremes}},
                      {{{}, {}}},
                      {{{0}, {1}}}},
          .known = {{{floats({1 + 0x1p-20, INFINITY, NAN, 1}), floats({1, INFINITY, NAN, INFINITY})}, {}, {known}}},
          .refusals = {{{blank({2}), blank({3})}, {}, typeid(nd::ShapeError), {"[2]", "[3]"}},
                       {{blank({2}), blank({2})}, {{"rtol", -1}}, typeid(nd::ArgumentError), {"'rtol'", "-1"}}}};
}

Tensors differences(const Tensors& in, const Settings& settings) {
  const int axis = in[0].axis(settings.axis());
  Extents shape = in[0].shape;
  shape[axis] = std::max<std::int64_t>(shape[axis] - 1, 0);
  const auto from = [&](int first) {
    return Tensor::generate(in[0].dtype, shape, [&](Extents at) {
      at[axis] += first;
      return in[0].at(at);
    });
  };
  return cases_of(in[0].dtype == DType::boolean ? "not_equal" : "subtract").reference({from(1), from(0)}, settings);
}

Tensors products(const Tensors& in, const Settings& settings) {
  return cases_of("multiply")
      .reference({tensor(in[0].dtype, in[0].values, {{product(in[0].shape), 1}}), tensor(in[1].dtype, in[1].values)},
                 settings);
}

}  // namespace

std::vector<OpCases> composed_cases() {
  return {
      {.op = "nan_to_num",
       .reference = finite,
       .typed =
           [](auto& in, auto& s, auto& call) {
             const nd::NanToNumOptions options{s.real("nan"), s.template optional<double>("posinf"),
                                               s.template optional<double>("neginf")};
             return nd::Arrays{nd::nan_to_num(in[0], options, call)};
           },
       .data = {Data::extremes},
       .samples = {{{{7, 9}}}, {{{40}}, {{"nan", -1}, {"posinf", 7}, {"neginf", 0.5}}}, {{{0}}}},
       .large = {{{{300, 201}}}},
       .known = {{{floats({NAN, INFINITY, -INFINITY, 2})}, {{"neginf", -9}}, {floats({0, FLT_MAX, -9, 2})}}}},

      closeness("isclose", nd::isclose, tensor(DType::boolean, {1, 1, 0, 0})),
      closeness("allclose", nd::allclose, tensor(DType::boolean, {0}, Extents{})),

      {.op = "diff",
       .reference = differences,
       .typed = [](auto& in, auto& s, auto& call) { return nd::Arrays{nd::diff(in[0], {s.axis()}, call)}; },
       .samples = along_axes(),
       .known = {{{floats({1, 4, 2})}, {}, {floats({3, -2})}}},
       .refusals = bad_axes()},

      {.op = "outer",
       .reference = products,
       .typed = [](auto& in, auto&, auto& call) { return nd::Arrays{nd::outer(in[0], in[1], {}, call)}; },
       .samples = {{{{2, 3}, {7}}}, {{{}, {3}}}, {{{0}, {3}}}},
       .known = {{{floats({1, 2}), floats({3, 4})}, {}, {floats({3, 4, 6, 8}, {{2, 2}})}}}},
  };
}

}  // namespace tests
