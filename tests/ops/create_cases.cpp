#include <algorithm>
#include <array>

#include "tests/ops/cases.hpp"

namespace tests {
namespace {

Samples in_every_dtype(const nd::Attributes& attributes) {
  Samples samples{{{}, attributes}};
  for (const DType dtype : nd::kRealDTypes) {
    samples.push_back({{}, attributes});
    samples.back().attributes.push_back({"dtype", dtype});
  }
  return samples;
}

Tensors made(DType dtype, const Extents& shape, const std::function<Number(const Extents&)>& f) {
  return {Tensor::generate(dtype, shape, [&](const Extents& at) { return converted(f(at), DType::float64, dtype); })};
}

OpCases constant(const char* op, nd::NDArray (*typed)(const nd::ZerosOptions&, const nd::Call&), Number value) {
  return {
      .op = op,
      .reference =
          [value](auto&, auto& s) {
            return made(s.dtype().value_or(DType::float32), *s.list("shape"), [&](auto&) { return value; });
          },
      .typed =
          [typed](auto&, auto& s, auto& call) {
            return nd::Arrays{typed({*s.list("shape"), s.dtype().value_or(DType::float32)}, call)};
          },
      .samples = joined({in_every_dtype({{"shape", {3, 11}}}), {{{}, {{"shape", nd::Dims()}}}, {{}, {{"shape", 0}}}}}),
      .known = {{{}, {{"shape", 2}}, {floats({value, value})}}},
      .refusals = {{{}, {{"shape", -2}}, typeid(nd::ShapeError), {"-2"}},
                   {{}, {}, typeid(nd::ArgumentError), {"'shape'", "required"}}}};
}

Tensors counted(const Tensors& /*in*/, const Settings& settings) {
  const Number start = settings.number("start"), stop = settings.number("stop"), step = settings.number("step", 1);
  const bool floats = std::ranges::any_of(std::array{"start", "stop", "step"},
                                          [&](auto name) { return is_floating(settings.scalar(name, 0).dtype()); });
  std::int64_t count = 0;
  while ((stop - start - count * step) * step > 0) ++count;
  return made(settings.dtype().value_or(floats ? DType::float64 : DType::int64), {count},
              [&](auto& at) { return start + at[0] * step; });
}

Tensors spaced(const Tensors& /*in*/, const Settings& settings) {
  const DType dtype = settings.dtype().value_or(DType::float64);
  const std::int64_t count = settings.integer("count");
  const Number start = settings.number("start"), length = settings.number("stop") - start;
  return made(dtype, {count}, [&](auto& at) {
    const Number value = start + length * at[0] / std::max<std::int64_t>(count - 1, 1);
    return is_floating(dtype) ? value : std::floor(value);
  });
}

}  // namespace

std::vector<OpCases> create_cases() {
  return {
      constant("zeros", nd::zeros, 0),
      constant("ones", nd::ones, 1),

      {.op = "full",
       .reference =
           [](auto&, auto& s) {
             return made(s.dtype().value_or(s.scalar("value").dtype()), *s.list("shape"),
                         [&](auto&) { return s.number("value"); });
           },
       .typed = [](auto&, auto& s,
                   auto& call) { return nd::Arrays{nd::full({*s.list("shape"), s.scalar("value"), s.dtype()}, call)}; },
       .samples = in_every_dtype({{"shape", {2, 9}}, {"value", 2.5}}),
       .known = {{{}, {{"shape", 1}, {"value", INT64_MIN}}, {longs({INT64_MIN})}}},
       .refusals = {{{},
                     {{"shape", 1}, {"value", -1}, {"dtype", "uint8"}},
                     typeid(nd::ArgumentError),
                     {"'value'", "uint8", "-1"}}}},

      {.op = "arange",
       .reference = counted,
       .typed =
           [](auto&, auto& s, auto& call) {
             return nd::Arrays{
                 nd::arange({s.scalar("start", 0), s.scalar("stop"), s.scalar("step", 1), s.dtype()}, call)};
           },
       .samples = joined({in_every_dtype({{"start", 100}, {"stop", 2}, {"step", -3}}),
                          {{{}, {{"stop", 4.1}, {"step", 0.25}}}, {{}, {{"stop", -3}}}}}),
       .large = {{{}, {{"stop", 70001}}}},
       .known = {{{}, {{"start", 2.5}, {"stop", 7}, {"step", 1e300}}, {tensor(DType::float64, {2.5})}},
                 {{}, {{"start", INT64_MAX - 2}, {"stop", INT64_MAX}}, {longs({INT64_MAX - 2, INT64_MAX - 1})}}},
       .refusals =
           {{{}, {{"stop", 1}, {"step", 0}}, typeid(nd::ArgumentError), {"'step'"}},
            {{}, {{"stop", 400.0}, {"step", 100.0}, {"dtype", "int8"}}, typeid(nd::ArgumentError), {"int8", "300"}},
            {{}, {{"stop", 257}, {"dtype", "uint8"}}, typeid(nd::ArgumentError), {"uint8", "256"}},
            {{}, {{"stop", double{INFINITY}}}, typeid(nd::ShapeError), {"overflow"}}}},

      {.op = "linspace",
       .reference = spaced,
       .typed =
           [](auto&, auto& s, auto& call) {
             return nd::Arrays{nd::linspace(
                 {s.scalar("start"), s.scalar("stop"), s.integer("count"), s.dtype().value_or(DType::float64)}, call)};
           },
       .tolerance = {2, 1},
       .samples = joined(
           {in_every_dtype({{"start", 1}, {"stop", 21}, {"count", 41}}),
            {{{}, {{"start", 3}, {"stop", 9}, {"count", 1}}}, {{}, {{"start", 0.1}, {"stop", -0.7}, {"count", 12}}}}}),
       .known = {{{}, {{"start", -1}, {"stop", 0}, {"count", 3}, {"dtype", "int64"}}, {longs({-1, -1, 0})}}},
       .refusals = {{{},
                     {{"start", 0}, {"stop", 1000}, {"count", 3}, {"dtype", "int8"}},
                     typeid(nd::ArgumentError),
                     {"int8", "1000"}},
                    {{}, {{"start", 0}, {"stop", 1}, {"count", -1}}, typeid(nd::ArgumentError), {"'count'", "-1"}}}},

      {.op = "eye",
       .reference =
           [](auto&, auto& s) {
             return made(s.dtype().value_or(DType::float64),
                         {s.integer("rows"), s.integer("columns", s.integer("rows"))},
                         [&](auto& at) { return at[1] - at[0] == s.integer("offset"); });
           },
       .typed =
           [](auto&, auto& s, auto& call) {
             return nd::Arrays{nd::eye({s.integer("rows"), s.integer("columns", s.integer("rows")), s.integer("offset"),
                                        s.dtype().value_or(DType::float64)},
                                       call)};
           },
       .samples = joined(
           {in_every_dtype({{"rows", 4}, {"columns", 7}, {"offset", -1}}), {{{}, {{"rows", 3}, {"offset", 5}}}}}),
       .known = {{{}, {{"rows", 2}}, {tensor(DType::float64, {1, 0, 0, 1}, {{2, 2}})}}},
       .refusals = {{{}, {{"rows", 1}, {"columns", -1}}, typeid(nd::ArgumentError), {"'columns'", "-1"}}}},
  };
}

}  // namespace tests
