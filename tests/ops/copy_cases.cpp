#include "tests/ops/cases.hpp"

namespace tests {
namespace {

Tensors written(const Tensor& source, DType dtype, const Extents& shape) {
  return {
      Tensor::generate(dtype, shape, [&](const Extents& at) { return converted(source.at(at), source.dtype, dtype); })};
}

Samples to_every_dtype() {
  Samples samples;
  for (const DType dtype : nd::kRealDTypes) samples.push_back({{{5, 41}}, {{"dtype", dtype}}});
  return samples;
}

Samples large_copies() {
  Samples samples{{{{256, 192}}}, {{{3, 128, 64}}}, {{{130, 257}}}, {{{70001}}}, {{{9, 10, 11, 12, 5}}}};
  for (const Extents& shape : slice_shapes(25000))
    samples.push_back({{shape}, {{"order", samples.size() % 2 == 0 ? "C" : "F"}}});
  return samples;
}

}  // namespace

std::vector<OpCases> copy_cases() {
  return {
      {.op = "cast",
       .reference = [](auto& in, auto& s) { return written(in[0], *s.dtype(), in[0].shape); },
       .typed = [](auto& in, auto& s, auto& call) { return nd::Arrays{nd::cast(in[0], {*s.dtype()}, call)}; },
       .samples = joined({to_every_dtype(), {{{{}}, {{"dtype", "int8"}}}, {{{0, 2}}, {{"dtype", "int8"}}}}}),
       .large = {{{{300, 250}}, {{"dtype", "float16"}}}, {{{20001}}, {{"dtype", "int64"}}}},
       .known = {{{floats({NAN, 1e9, -1e9, -1.75})}, {{"dtype", "int8"}}, {tensor(DType::int8, {0, 127, -128, -1})}},
                 {{floats({NAN, -0.0, 0.5})}, {{"dtype", "bool"}}, {tensor(DType::boolean, {1, 0, 1})}},
                 // Rounding through float32 first would give 2048, and 2^60.
                 {{tensor(DType::float64, {2049 + 0x1p-30, 65520})},
                  {{"dtype", "float16"}},
                  {tensor(DType::float16, {2050, INFINITY})}},
                 {{longs({0x1p60L + 0x1p52L + 1})},
                  {{"dtype", "bfloat16"}},
                  {tensor(DType::bfloat16, {0x1p60L + 0x1p53L})}}},
       .refusals = {{{blank({2})}, {}, typeid(nd::ArgumentError), {"'dtype'", "required"}},
                    {{blank({2})}, {{"dtype", "float"}}, typeid(nd::ArgumentError), {"'dtype'", "'float'"}}}},

      {.op = "copy",
       .reference = [](auto& in, auto&) { return in; },
       .typed = [](auto& in, auto&, auto& call) { return nd::Arrays{nd::copy(in[0], {}, call)}; },
       .data = {Data::spread},
       .samples = {{{{}}},
                   {{{50}}},
                   {{{7, 9}}},
                   {{{3, 4, 5}}, {{"order", "F"}}},
                   {{Extents(16, 1)}},
                   {{Extents(9, 2)}},
                   {{{2, 0}}}},
       .large = large_copies(),
       .known = {{{floats({1, 2, 3, 4}, {{2, 2}})}, {{"order", "F"}}, {floats({1, 2, 3, 4}, {{2, 2}})}}},
       .refusals = {{{blank({2})}, {{"order", "K"}}, typeid(nd::ArgumentError), {"'order'", "C or F", "'K'"}}}},

      {.op = "assign",
       .reference = [](auto& in, auto&) { return written(in[0], in[1].dtype, in[1].shape); },
       .typed = [](auto& in, auto&, auto& call) { return nd::Arrays{nd::assign(in[0], {}, call)}; },
       .samples = {{{{6, 7}, {6, 7}}},
                   {{{7}, {6, 7}}},
                   {{{}, {3, 20}}},
                   {{{6, 1}, {2, 6, 7}}, {}, DType::int16},
                   {{{1}, {0}}}},
       .large = {{{{90, 1}, {3, 90, 100}}}, {{{130, 70}, {2, 130, 70}}}},
       .known = {{{floats({1.5, 2.5}), blank({2, 2}, DType::int64)}, {}, {longs({1, 2, 1, 2}, {{2, 2}})}}},
       .refusals = {{{blank({3}), blank({2, 2})}, {}, typeid(nd::ShapeError), {"'source'", "[2, 2]", "[3]"}}}},

      {.op = "fill",
       .reference =
           [](auto& in, auto& s) {
             return written(longs({Number(s.integer("value"))}, Extents{}), in[0].dtype, in[0].shape);
           },
       .typed = [](auto&, auto& s, auto& call) { return nd::Arrays{nd::fill({s.scalar("value")}, call)}; },
       .samples = {{{{}}, {{"value", 1}}}, {{{5, 37}}, {{"value", 1}}}, {{{0}}, {{"value", 0}}}},
       .known = {{{blank({2}, DType::int64)}, {{"value", INT64_MAX}}, {longs({INT64_MAX, INT64_MAX})}}},
       .refusals =
           {{{blank({2}, DType::uint8)}, {{"value", 256}}, typeid(nd::ArgumentError), {"'value'", "uint8", "256"}}}},
  };
}

}  // namespace tests
