// The solvers and decompositions by their residuals and orthogonality, on matrices that have no stable known answer.
#include "tests/support/checks.hpp"

namespace tests {
namespace {

using nd::NDArray;

NDArray wide(const NDArray& x) { return x.astype(DType::float64); }
NDArray flipped(const NDArray& x) { return x.transpose(-1, -2); }
NDArray times(const NDArray& a, const NDArray& b) { return nd::matmul(wide(a), wide(b)); }
double largest(const NDArray& x) { return nd::abs(wide(x)).max().item<double>(); }
bool all(const NDArray& x) { return x.all().item<bool>(); }
NDArray identity(std::int64_t n) { return nd::eye({.rows = n, .dtype = DType::float64}); }

NDArray noise(const nd::Shape& shape, std::int64_t seed = 0) {
  return nd::random_normal({.shape = shape, .seed = seed, .dtype = DType::float64});
}

/// A batch of one shape and dtype.
struct Form {
  std::int64_t count, m, n;
  DType dtype;

  std::int64_t shorter() const { return std::min(m, n); }
  double epsilon() const { return dtype == DType::float32 ? 0x1p-23 : 0x1p-52; }
  /// The backward error that a stable method stays within.
  double allowed() const { return epsilon() * 8 * static_cast<double>(std::max(m, n) + 2); }

  NDArray of_rank(std::int64_t rank) const {
    return times(nd::round(noise({count, m, rank}, 1) * 2), nd::round(noise({count, rank, n}, 2) * 2));
  }
  /// With singular values that fall to about `epsilon` of the largest.
  NDArray ill_conditioned() const {
    const NDArray falling = nd::exp(wide(nd::arange(shorter())) * (std::log(epsilon()) / shorter()));
    return times(noise({count, m, shorter()}, 3) * falling, noise({count, shorter(), n}, 4));
  }
  /// Random, ill-conditioned, rank-deficient, constant and zero; and with squares that overflow and underflow.
  nd::Arrays awkward() const {
    const NDArray plain = noise({count, m, n});
    const double huge = dtype == DType::float32 ? 1e30 : 1e250;
    nd::Arrays kinds{plain,        ill_conditioned(), of_rank((shorter() + 1) / 2), plain * 0 + 1, plain * 0,
                     plain * huge, plain / huge};
    for (NDArray& kind : kinds) kind = kind.astype(dtype);
    return kinds;
  }
};

/// Runs a test on each side of each switch between kernels.
void for_each_form(bool only_squares, const std::function<void(const Form&)>& test) {
  on_each_backend([&] {
    skip_without_blas();
    const Form forms[] = {{9, 1, 1},   {9, 2, 2},    {9, 4, 4},   {9, 5, 5},  {9, 8, 8},  {64, 12, 12},
                          {3, 13, 13}, {64, 32, 32}, {2, 70, 70}, {9, 4, 2},  {9, 3, 5},  {64, 11, 7},
                          {2, 90, 14}, {2, 14, 90},  {2, 40, 1},  {2, 1, 40}, {5, 33, 33}};
    for (Form form : forms) {
      // Only the GPU has other kernels for a large batch of these.
      if (form.m == 32 && !nd::Context::current().device().is_cuda()) form.count = 3;
      if (only_squares && form.m != form.n) continue;
      for (const DType dtype : {DType::float32, DType::float64}) {
        INFO(dtype << ' ' << form.count << " of " << form.m << " x " << form.n);
        form.dtype = dtype;
        test(form);
      }
    }
  });
}

double departure_from_orthonormal(const NDArray& columns) {
  return largest(times(flipped(columns), columns) - identity(columns.shape()[-1]));
}

bool rises(const NDArray& rows) { return all(nd::sort(rows) == rows); }

TEST_CASE("solutions and inverses have small residuals, however ill-conditioned the matrix", "[solvers]") {
  for_each_form(true, [](const Form& form) {
    // Without pivoting, the tiny diagonal would lose every digit.
    const NDArray hollow = noise({form.count, form.n, form.n}) * (1 - identity(form.n)) + identity(form.n) * 1e-20;
    const NDArray graded = noise({form.count, form.n, form.n}) * nd::exp(noise({form.n}, 6) * 4);
    for (const NDArray& given : {hollow, graded}) {
      const NDArray a = given.astype(form.dtype), b = noise({form.n, 3}, 5).astype(form.dtype);
      const auto check = [&](const NDArray& matrix, const NDArray& x, const NDArray& sides) {
        const NDArray bound = times(nd::abs(matrix), nd::abs(x)).max(-2, true) * form.allowed();
        CHECK(all(nd::abs(times(matrix, x) - sides) <= bound));
      };
      check(a, nd::solve(a, b), b);
      check(a, nd::inverse(a), identity(form.n));
      const NDArray shifted = (given + nd::abs(given).max() * 2 * identity(form.n)).astype(form.dtype);
      check(nd::tril(shifted), nd::triangular_solve(shifted, b), b);
      check(nd::triu(shifted), nd::triangular_solve(shifted, b, {.lower = false}), b);
    }
  });
}

TEST_CASE("a Cholesky factor is triangular, and gives its matrix back", "[solvers]") {
  for_each_form(true, [](const Form& form) {
    const NDArray root = form.ill_conditioned(), gram = times(root, flipped(root));
    const NDArray a = (gram + identity(form.n) * largest(gram) * form.allowed()).astype(form.dtype);
    const NDArray l = nd::cholesky(a);
    CHECK(all(nd::tril(l) == l));
    CHECK(largest(times(l, flipped(l)) - a) <= form.allowed() * largest(a));
  });
}

TEST_CASE("qr and svd give orthonormal factors of any matrix", "[solvers]") {
  for_each_form(false, [](const Form& form) {
    int kind = 0;
    for (const NDArray& a : form.awkward()) {
      INFO("kind " << kind++);
      const auto [q, r] = nd::qr(a);
      CHECK(all(nd::triu(r) == r));
      CHECK(departure_from_orthonormal(q) <= form.allowed());
      CHECK(largest(times(q, r) - a) <= form.allowed() * largest(a));

      const auto [u, s, vh] = nd::svd(a);
      CHECK((rises(-s) && all(s >= 0)));
      CHECK(departure_from_orthonormal(u) <= form.allowed());
      CHECK(departure_from_orthonormal(flipped(vh)) <= form.allowed());
      CHECK(largest(times(times(u, nd::matrix_diag(s)), vh) - a) <= form.allowed() * largest(s));
    }
  });
}

TEST_CASE("eigh gives orthonormal eigenvectors of any symmetric matrix", "[solvers]") {
  for_each_form(true, [](const Form& form) {
    int kind = 0;
    for (const NDArray& half : form.awkward()) {
      INFO("kind " << kind++);
      const NDArray a = half + flipped(half);
      const auto [values, vectors] = nd::eigh(a);
      CHECK(rises(values));
      CHECK(departure_from_orthonormal(vectors) <= form.allowed());
      CHECK(largest(times(a, vectors) - times(vectors, nd::matrix_diag(values))) <= form.allowed() * largest(values));
    }
  });
}

TEST_CASE("lstsq of a rank-deficient matrix gives the solution of least norm", "[solvers]") {
  for_each_form(false, [](const Form& form) {
    // Each column comes twice, so the solution of least norm shares the half's own solution between the two.
    const NDArray half = (noise({form.count, form.m + form.n, form.n}) + nd::eye({form.m + form.n, form.n}) * 8)
                             .astype(form.dtype),
                  a = nd::concat({half, half}, -1);
    for (const std::int64_t sides : {std::int64_t{1}, 2 * form.n + 1}) {
      const NDArray b = noise({form.m + form.n, sides}, 7).astype(form.dtype);
      const NDArray own = nd::solve(times(flipped(half), half), times(flipped(half), b)) / 2;
      CHECK(largest(nd::lstsq(a, b) - nd::concat({own, own}, -2)) <= 4 * form.allowed() * largest(b));
    }
    // Stacking the rows four times makes a problem tall, and leaves its solution.
    const NDArray b = noise({form.m + form.n, 1}, 7).astype(form.dtype);
    const NDArray tall = nd::lstsq(nd::concat({a, a, a, a}, -2), nd::concat({b, b, b, b}));
    CHECK(largest(tall - nd::lstsq(a, b)) <= 8 * form.allowed() * largest(b));
    CHECK(largest(nd::lstsq(a * 0, nd::ones({form.m + form.n}))) == 0);
  });
}

TEST_CASE("a tall lstsq drops the singular values under its cutoff, and only those", "[solvers]") {
  on_each_backend([] {
    skip_without_blas();
    for (const Form& form :
         {Form{1, 900, 40, DType::float32}, {5, 300, 7, DType::float32}, {2, 200, 50, DType::float64}}) {
      const NDArray u = nd::qr(noise({form.count, form.m, form.n})).q, v = nd::qr(noise({form.n, form.n}, 1)).q;
      const NDArray is_last = nd::arange(form.n) == form.n - 1, ones = nd::ones({form.n, 1}).astype(DType::float64);
      const double cutoff = form.epsilon() * static_cast<double>(form.m);
      for (const double least : {1.0, 1000 * cutoff, 20 * cutoff, 3 * cutoff, cutoff / 3}) {
        INFO(form.dtype << ' ' << form.m << " x " << form.n << ", " << least / cutoff << " cutoffs");
        const NDArray a = times(u * nd::where(is_last, least, wide(nd::ones({form.n}))), flipped(v));
        const NDArray x = nd::lstsq(a.astype(form.dtype), times(a, times(v, ones)).astype(form.dtype));
        const NDArray wanted = least > cutoff ? ones : ones * (is_last == 0).reshape({-1, 1});
        CHECK(largest(times(flipped(v), x) - wanted) <= 64 * form.epsilon() / (least > cutoff ? least : 0.1));
      }
    }
  });
}

TEST_CASE("determinants follow the swaps of rows, and overflow only in the result", "[solvers]") {
  for_each_form(true, [](const Form& form) {
    const std::int64_t n = form.n;
    const double huge = form.dtype == DType::float32 ? 0x1p100 : 0x1p900, sign = n / 2 % 2 == 0 ? 1 : -1;
    const NDArray reversal = identity(n).flip(0).broadcast_to({form.count, n, n});
    // The first half of the pivots are huge, and the second half their reciprocals.
    const NDArray balanced = nd::pow(huge, nd::sign((n - 1) / 2.0 - wide(nd::arange(n))));
    CHECK(largest(nd::det((reversal * balanced).astype(form.dtype)) - sign) <= form.allowed());
    const auto [signs, logs] = nd::slogdet((reversal * huge).astype(form.dtype));
    CHECK(all(signs == sign));
    CHECK(largest(logs / (n * std::log(huge)) - 1) <= form.allowed());

    const NDArray singular = (noise({form.count, n, n}) * (nd::arange(n) != n / 2)).astype(form.dtype);
    CHECK(all(nd::det(singular) == 0));
    CHECK(all((nd::slogdet(singular).sign == 0) & (nd::slogdet(singular).log == -INFINITY)));
  });
}

TEST_CASE("a bad matrix is all NaN, spoils no other, and the first is named", "[solvers]") {
  for_each_form(true, [](const Form& form) {
    const std::int64_t n = form.n, last = form.count - 1;
    const NDArray good = (noise({form.count, n, n}) + identity(n) * 8 * n).astype(form.dtype);
    const NDArray b = noise({2, 1, n, 2}).astype(form.dtype);
    const auto check = [&](const std::string& op, const NDArray& bad, const std::string& reason) {
      INFO(op << ' ' << reason);
      const auto run = [&](const NDArray& a, bool checks) {
        return nd::execute(op, nd::describe(op).inputs.size() == 1 ? nd::Arrays{a} : nd::Arrays{a, b},
                           {{"check", checks}});
      };
      const nd::Arrays wanted = run(good, true), got = run(bad, false);
      for (std::size_t i = 0; i < got.size(); ++i) {
        const auto by_matrix = [&](const NDArray& x) { return x.reshape({x.rank() == 4 ? 2 : 1, form.count, -1}); };
        const NDArray place = nd::arange(form.count).reshape({-1, 1}), result = by_matrix(got[i]);
        CHECK(all(nd::where((place == 1) | (place == last), nd::isnan(result), result == by_matrix(wanted[i]))));
      }
      CHECK(mentions(message_of<nd::IndexError>([&] { largest(run(bad, true)[0]); }),
                     {op, "matrix 1 of the batch", reason}));
    };
    const auto spoiled = [&](const NDArray& places, double value) {
      const NDArray place = nd::arange(form.count).reshape({-1, 1, 1});
      return nd::where(((place == 1) | (place == last)) & places, value, good).astype(form.dtype);
    };
    const NDArray first_column = nd::arange(n) == 0, corner = first_column & (nd::arange(n) == n - 1).reshape({n, 1});
    for (const char* op :
         {"solve", "triangular_solve", "lstsq", "inverse", "cholesky", "det", "slogdet", "qr", "svd", "eigh"}) {
      check(op, spoiled(corner, form.dtype == DType::float32 ? NAN : INFINITY), "not finite");
    }
    for (const char* op : {"solve", "triangular_solve", "inverse"}) check(op, spoiled(first_column, 0), "singular");
    check("cholesky", spoiled(first_column, -1), "not positive definite");

    const NDArray unread = spoiled(nd::triu(nd::ones({n, n}), {1}) != 0, NAN);
    CHECK(all(nd::cholesky(unread) == nd::cholesky(good)));
    CHECK(all(nd::eigh(unread).vectors == nd::eigh(good).vectors));
    CHECK(all(nd::triangular_solve(unread, b) == nd::triangular_solve(good, b)));
  });
}

TEST_CASE("a bad right-hand side spoils only its own solution", "[solvers]") {
  for_each_form(true, [](const Form& form) {
    const NDArray a = identity(form.n).astype(form.dtype), is_bad = (nd::arange(3) == 2).reshape({3, 1, 1});
    const NDArray b = nd::where(is_bad & (nd::arange(2) == 1), NAN, nd::ones({form.n, 2})).astype(form.dtype);
    for (const char* op : {"solve", "triangular_solve", "lstsq"}) {
      const NDArray x = nd::execute(op, {a, b}, {{"check", false}})[0];
      CHECK(all(nd::where(is_bad, nd::isnan(x), nd::abs(x - 1) <= form.allowed())));
      CHECK(mentions(message_of<nd::IndexError>([&] { largest(nd::execute(op, {a, b})[0]); }), {"matrix 2 "}));
    }
  });
}

TEST_CASE("an empty batch has empty results, and a matrix too large for LAPACK is refused", "[solvers]") {
  on_each_backend([] {
    CHECK(nd::svd(nd::zeros({0, 30, 20})).vh.shape() == nd::Shape{0, 20, 20});
    CHECK(nd::solve(nd::zeros({3, 3}), nd::zeros({0, 3, 2})).shape() == nd::Shape{0, 3, 2});
    const NDArray zero = nd::zeros({1, 1});
    CHECK(mentions(message_of<nd::ShapeError>([&] { nd::det(zero.broadcast_to({50000, 50000})); }), {"at most"}));
    CHECK(mentions(message_of<nd::ShapeError>([&] { nd::eigh(zero.broadcast_to({20001, 20001})); }), {"20000"}));
  });
}

TEST_CASE("LAPACKE is loaded only for a matrix that needs it, and a missing one names its remedies", "[solvers]") {
  const TemporaryFolder folder;
  const auto invert = [&](std::int64_t n) {
    nd::save_npy(folder / "a.npy", identity(n));
    return run_program("ndops", "run inverse --device cpu " + folder / "a.npy", "NDOPS_LAPACKE=libnone.so");
  };
  CHECK(invert(3).status == 0);
  CHECK(mentions(invert(50).errors, {"inverse", "libnone.so", "liblapacke", "NDOPS_LAPACKE"}));
}

}  // namespace
}  // namespace tests
