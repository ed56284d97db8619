#include <algorithm>

#include "tests/ops/cases.hpp"

namespace tests {
namespace {

/// Runs `state = step(state, position)` down each slice.
Tensors scanned(const Tensor& x, DType dtype, const Settings& settings, Number neutral,
                const std::function<Number(Number, std::int64_t)>& step) {
  Tensor result = blank(x.shape, dtype);
  const bool exclusive = settings.flag("exclusive"), reverse = settings.flag("reverse");
  for (Extents& slice : sub_arrays(x.shape, {x.axis(settings.axis())})) {
    if (reverse) std::ranges::reverse(slice);
    Number state = neutral;
    for (const std::int64_t position : slice) {
      const Number before = std::exchange(state, step(state, position));
      result.values[position] = rounded(exclusive ? before : state, dtype);
    }
  }
  return {result};
}

template <class Operator>
Tensors accumulated(const Tensor& x, const Settings& settings, Number neutral, Operator op) {
  const DType dtype = settings.dtype().value_or(widened(x.dtype));
  return scanned(x, dtype, settings, neutral, [&](Number state, std::int64_t position) {
    const Number value = converted(x.values[position], x.dtype, dtype);
    return is_floating(dtype) ? op(state, value) : wrapped(op(low_bits(state), low_bits(value)), dtype);
  });
}

Tensors running_extreme(const Tensor& x, const Settings& settings, bool maximum) {
  return scanned(x, x.dtype, settings, maximum ? lowest(x.dtype) : highest(x.dtype),
                 [&](Number state, std::int64_t at) {
                   if (std::isnan(state) || std::isnan(x.values[at])) return Number{NAN};
                   return maximum ? std::max(state, x.values[at]) : std::min(state, x.values[at]);
                 });
}

Tensors recurrence(const Tensors& in, const Settings& settings) {
  const Tensor weights = Tensor::generate(in[1].dtype, in[0].shape, [&](const Extents& at) { return in[1].at(at); });
  std::int64_t steps = 0;
  const std::int64_t length = in[0].shape[in[0].axis(settings.axis())];
  return scanned(in[0], nd::promote(in[0].dtype, in[1].dtype), settings, 0, [&](Number state, std::int64_t at) {
    const bool first = steps++ % length == 0;
    return in[0].values[at] + (first ? 0 : weights.values[at] * state);
  });
}

Samples small_scans() {
  return joined({along_axes(),
                 along_axes({{"exclusive", true}, {"reverse", true}}),
                 {{{{4, 9}}, {{"exclusive", true}}}, {{{9, 4}}, {{"reverse", true}, {"axis", 0}}}}});
}

/// Every `stride`th of the shapes, so that the ops that share the engine share the work of testing it.
Samples large_scans(std::size_t stride, bool with_exclusive = true) {
  std::vector<Extents> shapes{{1, 600001, 1}, {1, 9000, 70}, {2, 2500, 171}, {1, 600, 700}};
  std::ranges::copy(slice_shapes(40000), std::back_inserter(shapes));
  Samples samples;
  for (std::size_t i = 0; i < shapes.size(); i += stride) {
    samples.push_back({{shapes[i]}, {{"axis", 1}, {"reverse", samples.size() % 3 == 1}}});
    if (with_exclusive) samples.back().attributes.push_back({"exclusive", samples.size() % 4 == 2});
  }
  return samples;
}

Samples with_dtypes(const std::vector<Extents>& shapes, const std::vector<DType>& dtypes) {
  Samples samples;
  for (const Extents& shape : shapes) {
    for (const DType dtype : dtypes) samples.push_back({{shape}, {{"axis", 0}, {"dtype", dtype}}});
  }
  return samples;
}

Samples with_weights(Samples samples) {
  for (Sample& sample : samples) sample.shapes.push_back(sample.shapes[0]);
  return samples;
}

nd::CumsumOptions sum_options(const Settings& s) {
  return {s.axis(), s.flag("exclusive"), s.flag("reverse"), s.dtype()};
}
nd::CummaxOptions extreme_options(const Settings& s) { return {s.axis(), s.flag("exclusive"), s.flag("reverse")}; }

}  // namespace

std::vector<OpCases> scan_cases() {
  const Samples narrow =
      with_dtypes({{11, 3}}, {DType::boolean, DType::int8, DType::uint16, DType::int32, DType::uint64});
  const Tensor x = floats({3, 1, 4, 2});
  return {
      {.op = "cumsum",
       .reference = [](auto& in, auto& s) { return accumulated(in[0], s, 0, std::plus()); },
       .typed = [](auto& in, auto& s, auto& call) { return nd::Arrays{nd::cumsum(in[0], sum_options(s), call)}; },
       .data = {Data::summands},
       .samples = joined({small_scans(), narrow}),
       .large = joined({large_scans(1), with_dtypes({{150001}, {3000, 33}}, {DType::uint8, DType::int32})}),
       .known = {{{x}, {}, {floats({3, 4, 8, 10})}},
                 {{x}, {{"exclusive", true}, {"reverse", true}}, {floats({7, 6, 2, 0})}},
                 {{tensor(DType::int32, {2147483647, 1})}, {}, {longs({2147483647, 2147483648})}},
                 {{tensor(DType::boolean, {1, 0, 1})}, {}, {longs({1, 1, 2})}},
                 {{longs({1, 2})}, {{"dtype", "float32"}}, {floats({1, 3})}},
                 {{floats({1, INFINITY, -INFINITY, 1})}, {{"exclusive", true}}, {floats({0, 1, INFINITY, NAN})}},
                 {{tensor(DType::float16, {2048, 1, 1, 1, 1})},
                  {},
                  {tensor(DType::float16, {2048, 2048, 2050, 2052, 2052})}}},
       .refusals = bad_axes()},

      {.op = "cumprod",
       .reference = [](auto& in, auto& s) { return accumulated(in[0], s, 1, std::multiplies()); },
       .typed = [](auto& in, auto& s, auto& call) { return nd::Arrays{nd::cumprod(in[0], sum_options(s), call)}; },
       .data = {Data::factors},
       .samples = joined({small_scans(), narrow}),
       .large = large_scans(7),
       .known = {{{x}, {{"exclusive", true}}, {floats({1, 3, 3, 12})}},
                 {{tensor(DType::float16, {256, 512, 0x1p-10})}, {}, {tensor(DType::float16, {256, INFINITY, 128})}}},
       .refusals = bad_axes()},

      {.op = "cummin",
       .reference = [](auto& in, auto& s) { return running_extreme(in[0], s, false); },
       .typed = [](auto& in, auto& s, auto& call) { return nd::Arrays{nd::cummin(in[0], extreme_options(s), call)}; },
       .samples = small_scans(),
       .large = large_scans(11),
       .known = {{{x}, {{"exclusive", true}}, {floats({INFINITY, 3, 1, 1})}},
                 {{tensor(DType::int8, {5, -3})}, {{"exclusive", true}}, {tensor(DType::int8, {127, 5})}}},
       .refusals = bad_axes()},

      {.op = "cummax",
       .reference = [](auto& in, auto& s) { return running_extreme(in[0], s, true); },
       .typed = [](auto& in, auto& s, auto& call) { return nd::Arrays{nd::cummax(in[0], extreme_options(s), call)}; },
       .samples = small_scans(),
       .large = large_scans(5),
       .known = {{{floats({1, 3, NAN, 9})}, {}, {floats({1, 3, NAN, NAN})}}},
       .refusals = bad_axes()},

      {.op = "cumsumprod",
       .reference = recurrence,
       .typed =
           [](auto& in, auto& s, auto& call) {
             return nd::Arrays{nd::cumsumprod(in[0], in[1], {s.axis(), s.flag("reverse")}, call)};
           },
       .data = {Data::summands, Data::weights},
       .samples = joined({with_weights(joined({along_axes(), along_axes({{"reverse", true}})})),
                          {{{{6, 7}, {7}}}, {{{6, 7}, {6, 1}}}, {{{6, 7}, {}}, {{"axis", 0}}}}}),
       .large =
           joined({with_weights(large_scans(3, false)), {{{{3000, 20}, {20}}, {{"axis", 0}}}, {{{2, 30000}, {}}}}}),
       .known = {{{x, floats({9, 2, 0.5, 0})}, {}, {floats({3, 7, 7.5, 2})}},
                 {{x, floats({NAN, 1, 1, 1})}, {}, {floats({3, 4, 8, 10})}}},
       .refusals = {{{x, blank({3})}, {}, typeid(nd::ShapeError), {"'weights'", "[4]", "[3]"}},
                    {{longs({1}), blank({1})}, {}, typeid(nd::DTypeError), {"'values'", "float32", "int64"}},
                    {{x, x}, {{"axis", 1}}, typeid(nd::AxisError), {"'axis'"}}}},
  };
}

}  // namespace tests
