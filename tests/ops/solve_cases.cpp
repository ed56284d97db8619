// The references are textbook methods in long double, for the well-conditioned matrices of the sweep.
#include "tests/ops/cases.hpp"

namespace tests {
namespace {

struct Matrix {
  Matrix(std::int64_t height, std::int64_t width) : rows(height), columns(width), values(height * width) {}
  Number& operator()(std::int64_t i, std::int64_t j) { return values[i * columns + j]; }
  Number operator()(std::int64_t i, std::int64_t j) const { return values[i * columns + j]; }

  std::int64_t rows, columns;
  std::vector<Number> values;
};
using Matrices = std::vector<Matrix>;

Matrix generated(std::int64_t rows, std::int64_t columns, const std::function<Number(int, int)>& f) {
  Matrix result(rows, columns);
  for (int i = 0; i < rows * columns; ++i) result.values[i] = f(i / columns, i % columns);
  return result;
}

Matrix identity(std::int64_t n) {
  return generated(n, n, [](int i, int j) { return i == j; });
}

Matrix transposed(const Matrix& a) {
  return generated(a.columns, a.rows, [&](int i, int j) { return a(j, i); });
}

Matrix operator*(const Matrix& a, const Matrix& b) {
  return generated(a.rows, b.columns, [&](int i, int j) {
    Number sum = 0;
    for (int k = 0; k < a.columns; ++k) sum += a(i, k) * b(k, j);
    return sum;
  });
}

/// Gauss-Jordan elimination, with no pivoting. Gives the solution and the determinant.
std::pair<Matrix, Number> eliminated(Matrix a, Matrix b) {
  Number determinant = 1;
  for (int k = 0; k < a.rows; ++k) {
    const Number pivot = a(k, k);
    determinant *= pivot;
    for (Matrix* side : {&b, &a}) {
      *side = generated(side->rows, side->columns, [&](int i, int j) {
        return i == k ? (*side)(k, j) / pivot : (*side)(i, j) - a(i, k) * (*side)(k, j) / pivot;
      });
    }
  }
  return {b, determinant};
}

Matrix solution(const Matrix& a, const Matrix& b) { return eliminated(a, b).first; }
Number determinant(const Matrix& a) { return eliminated(a, Matrix(a.rows, 0)).second; }

/// By the normal equations.
Matrix least_squares(const Matrix& a, const Matrix& b) {
  const Matrix at = transposed(a);
  return a.rows >= a.columns ? solution(at * a, at * b) : at * solution(a * at, b);
}

Matrix cholesky_factor(const Matrix& a) {
  Matrix l(a.rows, a.rows);
  for (int i = 0; i < a.rows; ++i) {
    for (int j = 0; j <= i; ++j) {
      Number rest = a(i, j);
      for (int k = 0; k < j; ++k) rest -= l(i, k) * l(j, k);
      l(i, j) = i == j ? std::sqrt(rest) : rest / l(j, j);
    }
  }
  return l;
}

/// Cholesky QR of the leading columns.
Matrices qr_factors(const Matrix& a) {
  const Matrix leading = generated(std::min(a.rows, a.columns), a.rows, [&](int i, int j) { return a(j, i); });
  const Matrix qt = solution(cholesky_factor(leading * transposed(leading)), leading);
  return {transposed(qt), qt * a};
}

/// Rayleigh quotient iteration from each unit vector, which a dominant diagonal keeps near its own eigenvector.
Matrices eigenpairs(const Matrix& lower) {
  const std::int64_t n = lower.rows;
  const Matrix a = generated(n, n, [&](int i, int j) { return lower(std::max(i, j), std::min(i, j)); });
  Matrix values(n, 1), vectors(n, n);
  for (int k = 0; k < n; ++k) {
    Matrix x = generated(n, 1, [&](int i, int) { return i == k; });
    for (int step = 0; step < 5; ++step) {
      const Number shift = (transposed(x) * a * x)(0, 0) + 1e-7L;  // so that no pivot is zero
      x = solution(generated(n, n, [&](int i, int j) { return a(i, j) - (i == j ? shift : 0); }), x);
      const Number norm = std::sqrt((transposed(x) * x)(0, 0));
      for (Number& element : x.values) element /= norm;
    }
    values(k, 0) = (transposed(x) * a * x)(0, 0);
    for (int i = 0; i < n; ++i) vectors(i, k) = x(i, 0);
  }
  return {values, vectors};
}

/// From the eigenpairs of the Gram matrix.
Matrices singular_triples(const Matrix& a) {
  if (a.rows < a.columns) {
    const Matrices other = singular_triples(transposed(a));
    return {transposed(other[2]), other[1], transposed(other[0])};
  }
  const std::int64_t n = a.columns;
  const Matrices pairs = eigenpairs(transposed(a) * a);
  const Matrix s = generated(n, 1, [&](int i, int) { return std::sqrt(pairs[0](n - 1 - i, 0)); });
  const Matrix v = generated(n, n, [&](int i, int j) { return pairs[1](i, n - 1 - j); }), scaled = a * v;
  return {generated(a.rows, n, [&](int i, int j) { return scaled(i, j) / s(j, 0); }), s, transposed(v)};
}

Matrix number(Number value) {
  return generated(1, 1, [&](int, int) { return value; });
}

Extents batch_of(const Tensor& x) { return {x.shape.begin(), x.shape.end() - std::min(x.rank(), 2)}; }

Matrix matrix_at(const Tensor& x, Extents at) {
  const bool is_vector = x.rank() == 1;
  at.insert(at.end(), {0, 0});
  return generated(x.shape[x.rank() - (is_vector ? 1 : 2)], is_vector ? 1 : x.shape.back(), [&](int i, int j) {
    at[at.size() - 2] = i;
    at.back() = j;
    return is_vector ? x.values[i] : x.at(at);
  });
}

/// Applies `f` across the batch. `ranks` says whether each result is a matrix, a vector or a number.
Tensors batched(const Tensors& in, const std::vector<int>& ranks, const std::function<Matrices(const Matrices&)>& f) {
  const Extents batch = broadcast(batch_of(in[0]), batch_of(in.back()));
  const DType dtype = nd::promote(in[0].dtype, in.back().dtype);
  Tensors results(ranks.size(), {dtype, batch, {}});
  for_each_index(batch, [&](const Extents& at) {
    const Matrices found = f({matrix_at(in[0], at), matrix_at(in.back(), at)});
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      results[i].shape = batch;
      if (ranks[i] > 0) results[i].shape.push_back(found[i].rows);
      if (ranks[i] > 1) results[i].shape.push_back(found[i].columns);
      for (const Number value : found[i].values) results[i].values.push_back(rounded(value, dtype));
    }
  });
  return results;
}

// The sweep's broadcast layout would repeat the rows of an array of rank 2 or 3, so each `a` has rank 4.
Samples squares() { return {{{{2, 3, 3, 3}}}, {{{1, 1, 1, 1}}}, {{{1, 2, 7, 7}}}, {{{1, 2, 0, 0}}}}; }
Samples large_squares() { return {{{{1, 2, 13, 13}}}, {{{2, 35, 9, 9}}}}; }
Samples oblongs() { return {{{{2, 2, 4, 3}}}, {{{1, 2, 2, 5}}}, {{{1, 1, 7, 6}}}, {{{1, 2, 0, 3}}}}; }
Samples large_oblongs() { return {{{{1, 2, 40, 6}}}, {{{2, 1, 5, 14}}}, {{{2, 35, 9, 3}}}}; }

Refusal bad_data(Tensors inputs, const std::string& reason) {
  return {std::move(inputs), {}, typeid(nd::IndexError), {"matrix 1 of the batch", reason}};
}

/// A batch of the identity and another matrix.
Tensor second(Number a, Number b, Number c, Number d) { return floats({1, 0, 0, 1, a, b, c, d}, {{2, 2, 2}}); }
Tensor square(const std::vector<Number>& values) { return floats(values, {{2, 2}}); }

constexpr Tolerance kRounding{.ulps = 32, .scale = 1};
/// An eigenvector's error is relative to the gap between eigenvalues.
constexpr Tolerance kUpToSign{.ulps = 256, .scale = 1, .any_sign = true};

using SystemReference = std::function<Matrix(const Matrix&, const Matrix&, const Settings&)>;

OpCases system_cases(const std::string& op, const SystemReference& reference, decltype(OpCases::typed) typed,
                     const KnownAnswer& known) {
  OpCases cases{
      .op = op,
      .reference =
          [reference](auto& in, auto& s) {
            return batched(in, {std::min(in[1].rank(), 2)},
                           [&](auto& m) { return Matrices{reference(m[0], m[1], s)}; });
          },
      .typed = std::move(typed),
      .data = {Data::dominant, Data::summands},
      .tolerance = kRounding,
      .samples = {{{{2, 3, 3, 3}, {3, 3, 2}}},
                  {{{1, 2, 6, 6}, {6}}, {{"check", false}}},
                  {{{2, 1, 2, 2}, {3, 2, 40}}, {}, DType::float64},
                  {{{1, 1, 0, 0}, {0, 2}}},
                  {{{1, 1, 2, 2}, {2, 0}}}},
      .large = {{{{1, 2, 13, 13}, {13, 3}}}, {{{2, 1, 13, 13}, {2, 1, 3, 13, 2}}}, {{{2, 35, 9, 9}, {35, 9, 2}}}},
      .known = {known},
      .refusals = {{{blank({2, 2}), blank({3})}, {}, typeid(nd::ShapeError), {"'b'", "[..., 2, k]", "[3]"}},
                   {{blank({2, 2}), blank({})}, {}, typeid(nd::ShapeError), {"'b'", "[]"}},
                   {{blank({2}), blank({2})}, {}, typeid(nd::ShapeError), {"'a'", "rank 2"}},
                   {{blank({2, 2, 2}), blank({3, 2, 2})}, {}, typeid(nd::ShapeError), {"broadcast", "[3, 2, 2]"}},
                   bad_data({second(1, 0, NAN, 1), floats({1, 1})}, "not finite"),
                   bad_data({square({1, 0, 0, 1}), second(1, INFINITY, 0, 1)}, "not finite")}};
  if (op == "lstsq") {
    cases.tolerance = {.ulps = 256, .scale = 1};
    cases.samples.push_back({{{1, 2, 4, 2}, {4, 3}}});
    cases.samples.push_back({{{1, 2, 3, 9}, {3}}});
    cases.samples.push_back({{{1, 1, 0, 3}, {0}}});
    cases.large.push_back({{{1, 2, 40, 6}, {40, 2}}});
  } else {
    cases.refusals.push_back({{blank({2, 3}), blank({2})}, {}, typeid(nd::ShapeError), {"square", "[2, 3]"}});
    cases.refusals.push_back(bad_data({second(1, 0, 2, 0), floats({1, 1})}, "singular"));
  }
  if (op == "triangular_solve") {
    cases.samples.push_back({{{1, 2, 4, 4}, {4, 2}}, {{"lower", false}}});
    cases.large.push_back({{{1, 2, 14, 14}, {14}}, {{"lower", false}}});
  }
  return cases;
}

nd::Arrays listed(const nd::NDArray& result) { return {result}; }
nd::Arrays listed(const nd::SlogdetResult& result) { return {result.sign, result.log}; }
nd::Arrays listed(const nd::QrResult& result) { return {result.q, result.r}; }
nd::Arrays listed(const nd::SvdResult& result) { return {result.u, result.s, result.vh}; }
nd::Arrays listed(const nd::EighResult& result) { return {result.values, result.vectors}; }

template <class Typed>
OpCases unary_cases(const std::string& op, Typed typed, const std::vector<int>& ranks,
                    Matrices (*reference)(const Matrix&), const Tensor& given, const Tensors& known,
                    std::vector<Refusal> refusals = {}) {
  const bool is_square = op != "qr" && op != "svd";
  refusals.push_back({{blank({2})}, {}, typeid(nd::ShapeError), {"'a'", "rank 2", "[2]"}});
  refusals.push_back({{blank({2, 2}, DType::float16)}, {}, typeid(nd::DTypeError), {"'a'", "float16"}});
  refusals.push_back(bad_data({second(1, 0, -INFINITY, 1)}, "not finite"));
  if (is_square) refusals.push_back({{blank({2, 3})}, {}, typeid(nd::ShapeError), {"square", "[2, 3]"}});
  return {.op = op,
          .reference = [=](auto& in, auto&) { return batched(in, ranks, [&](auto& m) { return reference(m[0]); }); },
          .typed = [=](auto& in, auto& s, auto& call) { return listed(typed(in[0], {s.flag("check", true)}, call)); },
          .data = {Data::dominant},
          .tolerance = is_square && op != "eigh" ? kRounding : kUpToSign,
          .samples = is_square ? squares() : oblongs(),
          .large = is_square ? large_squares() : large_oblongs(),
          .known = {{{given}, {}, known}},
          .refusals = std::move(refusals)};
}

}  // namespace

std::vector<OpCases> solve_cases() {
  const Tensor x = square({1, 2, 3, 4});
  const auto scalar = [](Number value) { return floats({value}, Extents{}); };
  return {
      system_cases(
          "solve", [](auto& a, auto& b, auto&) { return solution(a, b); },
          [](auto& in, auto& s, auto& call) { return listed(nd::solve(in[0], in[1], {s.flag("check", true)}, call)); },
          {{x, floats({5, 11})}, {}, {floats({1, 2})}}),
      system_cases(
          "triangular_solve",
          [](const Matrix& a, auto& b, const Settings& s) {
            const int side = s.flag("lower", true) ? 1 : -1;
            return solution(generated(a.rows, a.rows, [&](int i, int j) { return (i - j) * side >= 0 ? a(i, j) : 0; }),
                            b);
          },
          [](auto& in, auto& s, auto& call) {
            return listed(nd::triangular_solve(in[0], in[1], {s.flag("lower", true), s.flag("check", true)}, call));
          },
          {{square({2, NAN, 3, 4}), floats({2, 11})}, {}, {floats({1, 2})}}),
      system_cases(
          "lstsq", [](auto& a, auto& b, auto&) { return least_squares(a, b); },
          [](auto& in, auto& s, auto& call) { return listed(nd::lstsq(in[0], in[1], {s.flag("check", true)}, call)); },
          {{floats({1, 0, 1, 1, 1, 2}, {{3, 2}}), floats({6, 0, 0})}, {}, {floats({5, -3})}}),
      unary_cases("inverse", nd::inverse, {2}, [](auto& a) { return Matrices{solution(a, identity(a.rows))}; }, x,
                  {square({-2, 1, 1.5, -0.5})}, {bad_data({second(1, 2, 2, 4)}, "singular")}),
      unary_cases("cholesky", nd::cholesky, {2}, [](auto& a) { return Matrices{cholesky_factor(a)}; },
                  square({4, NAN, 2, 10}), {square({2, 0, 1, 3})},
                  {bad_data({second(1, 2, 2, 4)}, "not positive definite")}),
      unary_cases("det", nd::det, {0}, [](auto& a) { return Matrices{number(determinant(a))}; }, x, {scalar(-2)}),
      unary_cases("slogdet", nd::slogdet, {0, 0},
                  [](auto& a) {
                    const Number value = determinant(a);
                    return Matrices{number(value < 0 ? -1 : 1), number(std::log(std::abs(value)))};
                  },
                  x, {scalar(-1), scalar(std::log(2.0L))}),
      unary_cases("qr", nd::qr, {2, 2}, qr_factors, square({3, 10, 4, 5}),
                  {square({0.6, 0.8, 0.8, -0.6}), square({5, 10, 0, 5})}),
      unary_cases("svd", nd::svd, {2, 1, 2}, singular_triples, square({3, -8, 4, 6}),
                  {square({-0.8, 0.6, 0.6, 0.8}), floats({10, 5}), square({0, 1, 1, 0})}),
      unary_cases("eigh", nd::eigh, {1, 2}, eigenpairs, square({1.0784, NAN, -0.2688, 1.9216}),
                  {floats({1, 2}), square({0.96, -0.28, 0.28, 0.96})}),
  };
}

}  // namespace tests
