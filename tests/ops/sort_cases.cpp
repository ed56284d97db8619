#include <algorithm>
#include <numeric>

#include "tests/ops/cases.hpp"

namespace tests {
namespace {

/// The first `kept` of each slice's stable sort: keys, positions, and values.
Tensors sorted(const Tensor& keys, const Tensor& values, const Settings& settings, bool descending,
               std::optional<std::int64_t> kept = {}) {
  const int axis = keys.axis(settings.axis());
  const bool skip_nan = settings.flag("skip_nan");
  Extents shape = keys.shape;
  shape[axis] = kept.value_or(shape[axis]);
  Tensors results{blank(shape, keys.dtype), blank(shape, settings.index_dtype()), blank(shape, values.dtype)};
  const auto slices = sub_arrays(keys.shape, {axis}), targets = sub_arrays(shape, {axis});
  for (std::size_t l = 0; l < slices.size(); ++l) {
    Extents order(slices[l].size());
    std::iota(order.begin(), order.end(), 0);
    const auto key = [&](std::int64_t i) { return keys.values[slices[l][i]]; };
    std::ranges::stable_sort(
        order,
        [&](Number a, Number b) { return !descending ? precedes(a, b)
                                         : skip_nan  ? precedes(-a, -b)
                                                     : precedes(b, a); },
        key);
    for (std::size_t i = 0; i < targets[l].size(); ++i) {
      results[0].values[targets[l][i]] = key(order[i]);
      results[1].values[targets[l][i]] = order[i];
      results[2].values[targets[l][i]] = values.values[slices[l][order[i]]];
    }
  }
  return results;
}

Tensors sorted(const Tensors& in, const Settings& settings) {
  return sorted(in[0], in.back(), settings, settings.flag("descending"));
}

Samples small_sorts() { return joined({along_axes(), along_axes({{"descending", true}})}); }

Samples large_sorts() {
  Samples samples;
  const auto add = [&](const Extents& shape, int axis) {
    samples.push_back({{shape}, {{"axis", axis}, {"descending", samples.size() % 2 == 0}}});
  };
  for (const std::int64_t length :
       {2, 3, 16, 17, 32, 33, 64, 100, 256, 257, 513, 1024, 1025, 1153, 1536, 1537, 1793, 2048}) {
    add({18000 / length, length}, 1);
    add({length, 18000 / length}, 0);
  }
  for (const std::int64_t length : {2049, 4095, 4096, 8192, 8193, 16385, 20481, 32768, 32769}) add({2, length}, 1);
  add({4, 1000}, 1);  // few slices
  add({129, 3}, 0);
  add({34, 8200}, 1);   // enough rows for a block each
  add({700, 5, 3}, 1);  // too few neighbouring slices for a block
  add({3, 1500, 4}, 1);
  add({250001}, 0);  // more tiles than one look back covers
  return samples;
}

Samples with_values(Samples samples) {
  const DType dtypes[] = {DType::float32, DType::int64, DType::int8, DType::float16, DType::boolean};
  for (std::size_t i = 0; i < samples.size(); ++i) {
    samples[i].shapes.push_back(samples[i].shapes[0]);
    samples[i].other_dtype = dtypes[i % std::size(dtypes)];
  }
  return samples;
}

Samples large_selections() {
  Samples samples;
  const auto add = [&](const Extents& shape, int k, int axis = -1) {
    samples.push_back({{shape}, {{"k", k}, {"axis", axis}, {"largest", samples.size() % 3 != 0}}});
  };
  for (const int k : {1, 8, 9}) {
    add({37, 256}, k);
    add({37, 257}, k);
  }
  for (const int k : {31, 32, 33, 1024}) add({9, 1024}, k);
  for (const int k : {1, 32, 33}) add({3, 1025}, k);
  for (const int k : {5, 128, 129, 700, 1024, 1025}) add({2, 40000}, k);
  add({2048, 1025}, 100);
  add({600001}, 50);
  add({5000, 7}, 3, 0);
  add({300, 40}, 200, 0);
  return samples;
}

std::vector<Refusal> plus(std::vector<Refusal> refusals, const std::vector<Refusal>& more) {
  refusals.insert(refusals.end(), more.begin(), more.end());
  return refusals;
}

}  // namespace

std::vector<OpCases> sort_cases() {
  const Tensor odd = floats({NAN, 1, -INFINITY, -NAN, 0.0, -0.0, INFINITY, 0x1p-149});
  return {
      {.op = "sort",
       .reference = [](auto& in, auto& s) { return Tensors{sorted(in, s)[0]}; },
       .typed = [](auto& in, auto& s,
                   auto& call) { return nd::Arrays{nd::sort(in[0], {s.axis(), s.flag("descending")}, call)}; },
       .samples = small_sorts(),
       .large = joined({large_sorts(), {{{{(1 << 20) + 3}}}}}),
       .known = {{{odd}, {}, {floats({-INFINITY, 0, 0, 0x1p-149, 1, INFINITY, NAN, NAN})}},
                 {{tensor(DType::int8, {0, -128, 127})},
                  {{"descending", true}},
                  {tensor(DType::int8, {127, 0, -128})}}},
       .refusals = plus(bad_axes(), {{{odd}, {{"decending", true}}, typeid(nd::ArgumentError), {"'descending'"}}})},

      {.op = "argsort",
       .reference = [](auto& in, auto& s) { return Tensors{sorted(in, s)[1]}; },
       .typed =
           [](auto& in, auto& s, auto& call) {
             return nd::Arrays{nd::argsort(in[0], {s.axis(), s.flag("descending"), s.index_dtype()}, call)};
           },
       .samples = joined({small_sorts(), {{{{4, 9}}, {{"index_dtype", "int32"}}}}}),
       .large = joined(
           {large_sorts(), {{{{3, 2000}}, {{"index_dtype", "int32"}}}, {{{40000}}, {{"index_dtype", "int32"}}}}}),
       .known = {{{odd}, {}, {longs({2, 4, 5, 7, 1, 6, 0, 3})}},
                 {{odd}, {{"descending", true}}, {longs({0, 3, 6, 1, 7, 4, 5, 2})}}},
       .refusals =
           plus(bad_axes(), {{{odd}, {{"index_dtype", "int8"}}, typeid(nd::DTypeError), {"'index_dtype'", "int8"}}})},

      {.op = "sort_by_key",
       .reference =
           [](auto& in, auto& s) {
             const Tensors all = sorted(in, s);
             return Tensors{all[0], all[2]};
           },
       .typed =
           [](auto& in, auto& s, auto& call) {
             const auto [keys, values] = nd::sort_by_key(in[0], in[1], {s.axis(), s.flag("descending")}, call);
             return nd::Arrays{keys, values};
           },
       .data = {Data::awkward, Data::spread},
       .samples = with_values(small_sorts()),
       .large = with_values(joined({large_sorts(), Samples(5, {{{33000}}}), Samples(5, {{{2, 3000}}})})),
       .known = {{{longs({2, 1, 2, 1}), floats({9, 8, 7, 6})}, {}, {longs({1, 1, 2, 2}), floats({8, 6, 9, 7})}}},
       .refusals =
           plus(bad_axes(2), {{{blank({3}), blank({4})}, {}, typeid(nd::ShapeError), {"'values'", "[3]", "[4]"}}})},

      {.op = "top_k",
       .reference =
           [](auto& in, auto& s) {
             const Tensors all = sorted(in[0], in[0], s, s.flag("largest", true), s.integer("k"));
             return Tensors{all[0], all[1]};
           },
       .typed =
           [](auto& in, auto& s, auto& call) {
             const auto [values, indices] = nd::top_k(
                 in[0], {s.integer("k"), s.axis(), s.flag("largest", true), s.index_dtype(), s.flag("skip_nan")}, call);
             return nd::Arrays{values, indices};
           },
       .samples = {{{{1}}, {{"k", 1}}},
                   {{{5, 40}}, {{"k", 7}}},
                   {{{5, 40}}, {{"k", 40}, {"largest", false}}},
                   {{{3, 9, 4}}, {{"k", 2}, {"axis", 1}, {"index_dtype", "int32"}}},
                   {{{15, 300}}, {{"k", 4}, {"index_dtype", "int32"}}},
                   {{{1100}}, {{"k", 3}, {"largest", false}}},
                   {{{30, 4}}, {{"k", 27}, {"axis", 0}, {"skip_nan", true}}},
                   {{{4, 3}}, {{"k", 0}}},
                   {{{0, 3}}, {{"k", 2}}}},
       .large = large_selections(),
       .known = {{{odd}, {{"k", 3}}, {floats({NAN, NAN, INFINITY}), longs({0, 3, 6})}},
                 {{floats({NAN, -INFINITY, 2})},
                  {{"k", 3}, {"skip_nan", true}},
                  {floats({2, -INFINITY, NAN}), longs({2, 1, 0})}},
                 {{floats({-INFINITY, 2, -INFINITY})},
                  {{"k", 3}},
                  {floats({2, -INFINITY, -INFINITY}), longs({1, 0, 2})}}},
       .refusals =
           plus(bad_axes(1, {{"k", 0}}), {{{blank({3})}, {{"k", 7}}, typeid(nd::ArgumentError), {"'k'", "3", "7"}},
                                          {{blank({3})}, {{"k", -1}}, typeid(nd::ArgumentError), {"'k'", "-1"}},
                                          {{blank({3})}, {}, typeid(nd::ArgumentError), {"'k'", "required"}}})},
  };
}

}  // namespace tests
