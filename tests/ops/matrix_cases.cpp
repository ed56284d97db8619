#include "tests/ops/cases.hpp"

namespace tests {
namespace {

Tensors multiplied(const Tensors& in, const Settings& /*settings*/) {
  Tensor a = in[0], b = in[1];
  if (a.rank() == 1) a.shape.insert(a.shape.begin(), 1);
  if (b.rank() == 1) b.shape.push_back(1);
  Extents shape = broadcast({a.shape.begin(), a.shape.end() - 2}, {b.shape.begin(), b.shape.end() - 2});
  shape.insert(shape.end(), {a.shape[a.rank() - 2], b.shape.back()});
  const DType dtype = nd::promote(a.dtype, b.dtype);
  Tensor result = Tensor::generate(dtype, shape, [&](const Extents& at) {
    Extents in_a = at, in_b = at;
    Number sum = 0;
    for (std::int64_t k = 0; k < a.shape.back(); ++k) {
      in_a.back() = in_b[at.size() - 2] = k;
      sum += a.at(in_a) * b.at(in_b);
    }
    return rounded(sum, dtype);
  });
  if (in[0].rank() == 1) result.shape.erase(result.shape.end() - 2);
  if (in[1].rank() == 1) result.shape.pop_back();
  return {result};
}

Tensors banded(const Tensor& x, const std::function<bool(std::int64_t)>& keeps) {
  return {Tensor::generate(x.dtype, x.shape,
                           [&](const Extents& at) { return keeps(at.back() - at[at.size() - 2]) ? x.at(at) : 0; })};
}

OpCases triangle(const char* op, decltype(&nd::triu) typed, int side, const std::vector<Number>& known) {
  return {
      .op = op,
      .reference =
          [side](auto& in, auto& s) {
            return banded(in[0], [&](auto d) { return d * side >= s.integer("offset") * side; });
          },
      .typed = [typed](auto& in, auto& s, auto& call) { return nd::Arrays{typed(in[0], {s.integer("offset")}, call)}; },
      .samples = {{{{5, 37}}},
                  {{{2, 19, 3}}, {{"offset", -2}}},
                  {{{4, 4}}, {{"offset", 9}}},
                  {{{1, 6}}, {{"offset", 2}}},
                  {{{0, 3}}}},
      .large = {{{{270, 260}}}},
      .known = {{{floats({1, 2, 3, 4}, {{2, 2}})}, {}, {floats(known, {{2, 2}})}}},
      .refusals = {{{blank({3})}, {}, typeid(nd::ShapeError), {"'x'", "rank 2", "[3]"}}}};
}

}  // namespace

std::vector<OpCases> matrix_cases() {
  const Tensor x = floats({1, 2, 3, 4}, {{2, 2}});
  return {
      {.op = "matmul",
       .reference = multiplied,
       .typed = [](auto& in, auto& s,
                   auto& call) { return nd::Arrays{nd::matmul(in[0], in[1], {s.flag("tf32")}, call)}; },
       .data = {Data::summands},
       .samples = {{{{5, 7}, {7, 3}}},
                   {{{6}, {6}}},
                   {{{6}, {2, 6, 3}}},
                   {{{2, 3, 6}, {6}}},
                   {{{4, 3, 5}, {5, 2}}},
                   {{{2, 1, 3, 4}, {3, 4, 5}}},
                   {{{3, 1}, {1, 4}}, {}, DType::float64},
                   {{{3, 0}, {0, 2}}},
                   {{{0, 3}, {3, 2}}}},
       .large = {{{{3, 64, 72}, {3, 72, 40}}, {{"tf32", true}}},
                 {{{301, 3, 3}, {301, 3, 3}}},
                 {{{6, 5, 9, 33}, {5, 33, 8}}}},
       .known = {{{x, x}, {}, {floats({7, 10, 15, 22}, {{2, 2}})}}},
       .refusals = {{{x, blank({3, 2})}, {}, typeid(nd::ShapeError), {"'b'", "2 rows", "[3, 2]"}},
                    {{blank({2, 2, 2}), blank({3, 2, 2})}, {}, typeid(nd::ShapeError), {"broadcast", "[3, 2, 2]"}},
                    {{blank({}), x}, {}, typeid(nd::ShapeError), {"rank 1"}},
                    {{longs({1}), longs({1})}, {}, typeid(nd::DTypeError), {"'a'", "int64"}}}},

      triangle("triu", nd::triu, 1, {1, 2, 0, 4}),
      triangle("tril", nd::tril, -1, {1, 0, 3, 4}),

      {.op = "matrix_band_part",
       .reference =
           [](auto& in, auto& s) {
             const std::int64_t lower = s.integer("lower"), upper = s.integer("upper");
             return banded(in[0], [&](auto d) { return (lower < 0 || -d <= lower) && (upper < 0 || d <= upper); });
           },
       .typed =
           [](auto& in, auto& s, auto& call) {
             return nd::Arrays{nd::matrix_band_part(in[0], {s.integer("lower"), s.integer("upper")}, call)};
           },
       .samples = {{{{2, 6, 9}}, {{"lower", 1}, {"upper", 3}}}, {{{7, 4}}, {{"lower", -1}, {"upper", 0}}}},
       .known = {{{x}, {{"lower", 0}, {"upper", 0}}, {floats({1, 0, 0, 4}, {{2, 2}})}}},
       .refusals = {{{x}, {{"lower", 0}}, typeid(nd::ArgumentError), {"'upper'", "required"}}}},
  };
}

}  // namespace tests
