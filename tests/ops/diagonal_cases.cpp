#include <algorithm>

#include "tests/ops/cases.hpp"

namespace tests {
namespace {

Extents diagonal_shape(Extents shape, std::int64_t offset) {
  const std::int64_t columns = shape.back() - std::max<std::int64_t>(offset, 0);
  shape.pop_back();
  shape.back() = std::max<std::int64_t>(std::min(shape.back() + std::min<std::int64_t>(offset, 0), columns), 0);
  return shape;
}

Tensors overlaid(const Tensor& x, const Tensor& diagonal, std::int64_t offset) {
  return {Tensor::generate(x.dtype, x.shape, [&](const Extents& at) {
    const std::int64_t row = at[at.size() - 2], column = at.back();
    if (column - row != offset) return x.at(at);
    Extents along(at.begin(), at.end() - 1);
    along.back() = std::min(row, column);
    return diagonal.at(along);
  })};
}

Tensors embedded(const Tensors& in, const Settings& settings) {
  Extents shape = in[0].shape;
  shape.back() += std::abs(settings.integer("offset"));
  shape.push_back(shape.back());
  return overlaid(blank(shape, in[0].dtype), in[0], settings.integer("offset"));
}

Tensors extracted(const Tensors& in, const Settings& settings) {
  const std::int64_t offset = settings.integer("offset");
  return {Tensor::generate(in[0].dtype, diagonal_shape(in[0].shape, offset), [&](Extents at) {
    at.push_back(at.back() + std::max<std::int64_t>(offset, 0));
    at[at.size() - 2] -= std::min<std::int64_t>(offset, 0);
    return in[0].at(at);
  })};
}

Samples at_offsets(const std::vector<Extents>& shapes, bool with_diagonal = false) {
  Samples samples;
  for (const Extents& shape : shapes) {
    for (const std::int64_t offset : {0, 2, -3}) {
      samples.push_back({{shape}, {{"offset", offset}}});
      if (with_diagonal) samples.back().shapes.push_back(diagonal_shape(shape, offset));
    }
  }
  return samples;
}

}  // namespace

std::vector<OpCases> diagonal_cases() {
  const std::vector<Extents> small{{1, 1}, {4, 7}, {3, 9, 2}, {2, 5, 4, 4}, {30, 1, 3}, {0, 3, 3}, {2, 0}};
  const std::vector<Extents> large{{3000, 4, 4}, {40, 33, 31}, {200, 300}, {5000, 4, 2}};
  const Tensor x = floats({1, 2, 3, 4, 5, 6}, {{2, 3}});
  return {
      {.op = "matrix_set_diag",
       .reference = [](auto& in, auto& s) { return overlaid(in[0], in[1], s.integer("offset")); },
       .typed = [](auto& in, auto& s,
                   auto& call) { return nd::Arrays{nd::matrix_set_diag(in[0], in[1], {s.integer("offset")}, call)}; },
       .data = {Data::spread},
       .samples = at_offsets(small, true),
       .large = at_offsets(large, true),
       .known = {{{x, floats({8, 9})}, {{"offset", 1}}, {floats({1, 8, 3, 4, 5, 9}, {{2, 3}})}},
                 {{x, floats({8})}, {{"offset", -1}}, {floats({1, 2, 3, 8, 5, 6}, {{2, 3}})}}},
       .refusals = {{{blank({2, 3, 4}), blank({2, 4})}, {}, typeid(nd::ShapeError), {"'diagonal'", "[2, 3]", "[2, 4]"}},
                    {{x, longs({1, 2})}, {}, typeid(nd::DTypeError), {"'diagonal'", "float32", "int64"}},
                    {{blank({3}), blank({3})}, {}, typeid(nd::ShapeError), {"'x'", "rank 2", "[3]"}}}},

      {.op = "matrix_diag",
       .reference = embedded,
       .typed = [](auto& in, auto& s,
                   auto& call) { return nd::Arrays{nd::matrix_diag(in[0], {s.integer("offset")}, call)}; },
       .samples = at_offsets({{1}, {6}, {20, 1}, {2, 3, 4}, {0}, {0, 2}}),
       .large = at_offsets({{1000, 8}, {2, 150}}),
       .known = {{{floats({7})}, {{"offset", -1}}, {floats({0, 0, 7, 0}, {{2, 2}})}}},
       .refusals = {{{blank({})}, {}, typeid(nd::ShapeError), {"'diagonal'", "rank 1"}},
                    {{blank({2})}, {{"offset", INT64_MIN}}, typeid(nd::ShapeError), {"'offset'", "overflow"}}}},

      {.op = "matrix_diag_part",
       .reference = extracted,
       .typed = [](auto& in, auto& s,
                   auto& call) { return nd::Arrays{nd::matrix_diag_part(in[0], {s.integer("offset")}, call)}; },
       .samples = at_offsets(small),
       .large = at_offsets({large[0]}),
       .known = {{{x}, {{"offset", 1}}, {floats({2, 6})}}, {{x}, {{"offset", 100}}, {floats({})}}},
       .refusals = {{{blank({3})}, {}, typeid(nd::ShapeError), {"'x'", "rank 2"}}}},
  };
}

}  // namespace tests
