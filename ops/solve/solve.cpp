// Declares the solvers and the decompositions: their options, their checks and their typed calls.
#include <ndops/ops/solve.hpp>

#include "ops/declare/declare.hpp"
#include "ops/solve/helpers.hpp"
#include "ops/solve/tuning.hpp"
#include "shape/broadcast.hpp"
#include "shape/views.hpp"

namespace ndops {

using namespace detail;
using namespace detail::solving;

namespace {

constexpr DTypeSet kReals{DType::float32, DType::float64};

template <class Options>
Option<Options> check_option() {
  return {"check", &Options::check, "Report a bad matrix. Otherwise its results are just NaN."};
}

void check_suits_method(const Shape& a, Method method) {
  check_is_matrices("a", a);
  if (method != Method::qr && method != Method::svd && a[-2] != a[-1])
    fail<ShapeError>("'a' must be square in its last two axes, got {}", a);
  if (a[-1] > 0 && a[-2] > kMaxElements / a[-1])
    fail<ShapeError>("'a' must have at most {} elements in each matrix, got {}", kMaxElements, a);
  if (is_iterative(method) && std::min(a[-2], a[-1]) > kMaxIterativeSide)
    fail<ShapeError>("'a' must have matrices whose shorter side is at most {}, got {}", kMaxIterativeSide, a);
}

/// An operand as matrices of this rank, with axes of extent 1 after its own.
Operand as_matrices(const Operand& array, int rank) {
  return array.rank() == rank ? array : as_matrices(array.view(expanded(array.layout, -1)), rank);
}

/// The leading axes of the solution of a x = b.
Shape batch_of_system(const Shape& a, const Shape& b) {
  const bool is_vector = b.size() == 1;
  if (b.empty() || b[is_vector ? 0 : -2] != a[-2])
    fail<ShapeError>("'b' must be [..., {0}, k] or [{0}], to match 'a' {1}, got {2}", a[-2], a, b);
  const std::optional<Shape> batch = broadcast_shapes(batch_of(a), is_vector ? Shape() : batch_of(b));
  if (!batch) fail<ShapeError>("'b' must have leading axes that broadcast with those of 'a' {}, got {}", a, b);
  return *batch;
}

void infer_system(Inference& op, Method method) {
  const Shape &a = op.input(0).shape(), &b = op.input(1).shape();
  check_suits_method(a, method);
  Shape shape = batch_of_system(a, b);
  shape.push_back(a[-1]);
  if (b.size() > 1) shape.push_back(b[-1]);
  op.add_output(promote_inputs(op, 2), shape);
}

/// A system's operands, as matrices with the same leading axes.
struct System {
  explicit System(const Launch& launch) {
    const Shape batch = batch_of_system(launch.input(0).shape(), launch.input(1).shape());
    const auto in_batch = [&](const Operand& input) {
      const Operand own = as_matrices(input, std::max(input.rank(), 2));
      return own.view(broadcast_layout(own.layout, with_matrix(batch, own.shape()[-2], own.shape()[-1])));
    };
    a = in_batch(launch.input(0));
    b = in_batch(launch.input(1));
    x = as_matrices(launch.output(0), a.rank());
  }

  Operand a, b, x;
};

/// `method` says what `a` must be.
template <class Options, class Run>
Op<Options> system_op(const char* name, const char* doc, Method method, std::vector<Option<Options>> options, Run run) {
  options.push_back(check_option<Options>());
  return kernel_op<Options>({.name = name,
                             .doc = doc,
                             .inputs = {{"a", kReals}, {"b", kReals}},
                             .outputs = {"x"},
                             .options = std::move(options),
                             .infer = [method](Inference& op, const Options&) { infer_system(op, method); },
                             .waits = is_iterative(method)},
                            [run](auto launch, const Options& given) { run(launch, System(*launch), given); });
}

const auto& solve_op() {
  static const auto kOp = system_op<LinalgOptions>(
      "solve", "Solves a x = b, by LU decomposition with partial pivoting. A zero pivot is bad data.", Method::solve,
      {}, [](auto launch, const System& system, const LinalgOptions& options) {
        helpers::run_solver(launch, {Method::solve, system.a, {system.x, system.b}}, options.check);
      });
  return kOp;
}

const auto& triangular_solve_op() {
  using Options = TriangularSolveOptions;
  static const auto kOp = system_op<Options>(
      "triangular_solve", "Solves a x = b, reading only one triangle of 'a'. A zero on the diagonal is bad data.",
      Method::triangular_solve, {{"lower", &Options::lower, "Read the lower triangle of 'a', or else the upper."}},
      [](auto launch, const System& system, const Options& options) {
        const Part part = options.lower ? Part::lower : Part::upper;
        helpers::run_solver(launch, {Method::triangular_solve, system.a, {system.x, system.b}, part}, options.check);
      });
  return kOp;
}

const auto& lstsq_op() {
  static const auto kOp = system_op<LinalgOptions>(
      "lstsq",
      "The x of least norm among those that minimise the norm of a x - b. Singular values of up to eps * max(m, n) "
      "times the largest count as zero.",
      Method::svd, {}, [](auto launch, const System& system, const LinalgOptions& options) {
        helpers::least_squares(launch, system.x, system.a, system.b, options.check);
      });
  return kOp;
}

std::vector<Shape> result_shapes(const Shape& a, Method method) {
  const std::int64_t shorter = std::min(a[-2], a[-1]);
  switch (method) {
    case Method::determinant: return {batch_of(a), batch_of(a)};
    case Method::qr: return {a.with(-1, shorter), a.with(-2, shorter)};
    case Method::svd: return {a.with(-1, shorter), a.without(-1).with(-1, shorter), a.with(-2, shorter)};
    case Method::eigh: return {a.without(-1), a};
    default: return {a};
  }
}

/// An op of one input. cuSOLVER's iterations wait for the GPU, to learn whether they have converged.
Op<LinalgOptions> matrix_op(const char* name, const char* doc, Method method, const std::vector<std::string>& outputs) {
  const int count = static_cast<int>(outputs.size());
  const auto infer = [=](Inference& op, const LinalgOptions& /*options*/) {
    check_suits_method(op.input(0).shape(), method);
    const std::vector<Shape> shapes = result_shapes(op.input(0).shape(), method);
    for (int i = 0; i < count; ++i) op.add_output(op.input(0).dtype, shapes[i]);
  };
  const auto run = [=](auto launch, const LinalgOptions& options) {
    const bool is_symmetric = method == Method::cholesky || method == Method::eigh;
    Job job{method, launch->input(0), {}, is_symmetric ? Part::lower : Part::whole};
    for (int i = 0; i < count; ++i) job.others[i] = as_matrices(launch->output(i), job.a.rank());
    helpers::run_solver(launch, job, options.check);
  };
  return kernel_op<LinalgOptions>({.name = name,
                                   .doc = doc,
                                   .inputs = {{"a", kReals}},
                                   .outputs = outputs,
                                   .options = {check_option<LinalgOptions>()},
                                   .infer = infer,
                                   .waits = is_iterative(method)},
                                  run);
}

const auto& inverse_op() {
  static const auto kOp =
      matrix_op("inverse", "The inverse of each matrix. A zero pivot is bad data.", Method::inverse, {"result"});
  return kOp;
}

const auto& cholesky_op() {
  static const auto kOp = matrix_op("cholesky",
                                    "The lower triangular l for which l l' = a, from the lower triangle of 'a'. A "
                                    "matrix that is not positive definite is bad data.",
                                    Method::cholesky, {"l"});
  return kOp;
}

const auto& det_op() {
  static const auto kOp =
      matrix_op("det", "The determinant of each matrix. A singular one gives 0.", Method::determinant, {"result"});
  return kOp;
}

const auto& slogdet_op() {
  static const auto kOp =
      matrix_op("slogdet",
                "The sign of each determinant, and the logarithm of its magnitude. A singular matrix gives 0 and -inf.",
                Method::determinant, {"sign", "log"});
  return kOp;
}

const auto& qr_op() {
  static const auto kOp = matrix_op(
      "qr", "The reduced QR decomposition: a = q r, where q has orthonormal columns and r is upper triangular.",
      Method::qr, {"q", "r"});
  return kOp;
}

const auto& svd_op() {
  static const auto kOp =
      matrix_op("svd", "The reduced singular value decomposition: a = u diag(s) vh, with s descending.", Method::svd,
                {"u", "s", "vh"});
  return kOp;
}

const auto& eigh_op() {
  static const auto kOp = matrix_op("eigh",
                                    "The eigenvalues of each symmetric matrix, ascending, and its eigenvectors as "
                                    "columns. Only the lower triangle is read.",
                                    Method::eigh, {"values", "vectors"});
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::solve_ops() {
  return {solve_op(), triangular_solve_op(), lstsq_op(), inverse_op(), cholesky_op(),
          det_op(),   slogdet_op(),          qr_op(),    svd_op(),     eigh_op()};
}

NDArray solve(const NDArray& a, const NDArray& b, const LinalgOptions& options, const Call& call) {
  return only(solve_op()({a, b}, options, call));
}
NDArray triangular_solve(const NDArray& a, const NDArray& b, const TriangularSolveOptions& options, const Call& call) {
  return only(triangular_solve_op()({a, b}, options, call));
}
NDArray lstsq(const NDArray& a, const NDArray& b, const LinalgOptions& options, const Call& call) {
  return only(lstsq_op()({a, b}, options, call));
}
NDArray inverse(const NDArray& a, const LinalgOptions& options, const Call& call) {
  return only(inverse_op()({a}, options, call));
}
NDArray cholesky(const NDArray& a, const LinalgOptions& options, const Call& call) {
  return only(cholesky_op()({a}, options, call));
}
NDArray det(const NDArray& a, const LinalgOptions& options, const Call& call) {
  return only(det_op()({a}, options, call));
}
SlogdetResult slogdet(const NDArray& a, const LinalgOptions& options, const Call& call) {
  return both<SlogdetResult>(slogdet_op()({a}, options, call));
}
QrResult qr(const NDArray& a, const LinalgOptions& options, const Call& call) {
  return both<QrResult>(qr_op()({a}, options, call));
}
SvdResult svd(const NDArray& a, const LinalgOptions& options, const Call& call) {
  Arrays results = svd_op()({a}, options, call);
  return {std::move(results[0]), std::move(results[1]), std::move(results[2])};
}
EighResult eigh(const NDArray& a, const LinalgOptions& options, const Call& call) {
  return both<EighResult>(eigh_op()({a}, options, call));
}

}  // namespace ndops
