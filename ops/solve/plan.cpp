// States each op as calls of LAPACK's routines on column-major copies, for either backend; or hands a batch of small
// matrices to our own kernels.
#include <limits>

#include "ops/elementwise/helpers.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/views.hpp"
#include "ops/linalg/helpers.hpp"
#include "ops/solve/helpers.hpp"
#include "ops/solve/tuning.hpp"
#include "shape/broadcast.hpp"

namespace ndops::detail {
namespace {

using namespace solving;

Operand transposed(const Operand& matrices) {
  Dims shape = matrices.shape(), strides = matrices.layout.strides();
  std::swap(shape[-1], shape[-2]);
  std::swap(strides[-1], strides[-2]);
  return matrices.view({shape, strides});
}

/// The top left corner of each matrix.
Operand corner(const Operand& matrices, std::int64_t rows, std::int64_t columns) {
  return matrices.view({with_matrix(batch_of(matrices.shape()), rows, columns), matrices.layout.strides()});
}

Operand repeated(const Operand& matrices, const Shape& batch) {
  return matrices.view(
      broadcast_layout(matrices.layout, with_matrix(batch, matrices.shape()[-2], matrices.shape()[-1])));
}

/// For what `Solver::matrices` made.
Stack stack_of(const Operand& matrices) {
  const std::int64_t rows = matrices.shape()[-2], columns = matrices.shape()[-1];
  return {matrices.dtype, matrices.data,          matrices.size() / (rows * columns),
          rows * columns, static_cast<int>(rows), static_cast<int>(columns)};
}

/// The statuses of the matrices of `a`, and of the right-hand sides.
struct Statuses {
  Operand of_a, of_b;
};

template <class Backend>
class Solver {
 public:
  Solver(Backend launch, DType dtype) : launch_(launch), dtype_(dtype) {}

  Statuses run(const Job& job) const {
    if (job.method == Method::svd && job.rows() < job.columns()) {
      const auto& [u, s, vh] = job.others;
      return run({Method::svd, transposed(job.a), {transposed(vh), s, transposed(u)}});
    }
    if (job.is_system() && !is_small(job)) return solve(job);
    const Operand statuses = launch_->scratch(DType::uint32, batch_of(job.a.shape()));
    if (is_small(job)) helpers::solve_small(launch_, job, statuses);
    else decompose(job, screened(job.a, job.part, cleared(statuses)), statuses);
    return {statuses, statuses};
  }

  Statuses least_squares(const Operand& x, const Operand& given, const Operand& b) const {
    const Operand a = distinct_matrices(given);
    const Shape batch = batch_of(x.shape()), own = batch_of(a.shape());
    const std::int64_t m = a.shape()[-2], n = a.shape()[-1], shorter = std::min(m, n), sides = b.shape()[-1];
    const double cutoff = std::max(m, n) * (dtype_ == DType::float32 ? std::numeric_limits<float>::epsilon()
                                                                     : std::numeric_limits<double>::epsilon());
    const Operand of_b = good_statuses(batch);
    if (m == 0) {
      helpers::fill_bits(launch_, x, 0);
      return {of_b, of_b};
    }
    if constexpr (std::same_as<Backend, Cpu>) {
      if (own == batch && std::max(m, n) > kMaxCpuJacobi && sides <= shorter)
        return {by_gelsd(x, a, b, cutoff, of_b), of_b};
    }
    if (own != batch || m < 2 * n || sides > n || m * (n + sides) > kMaxElements || is_small({Method::svd, a, {}}))
      return {by_svd(x, a, screened(b, Part::whole, of_b), cutoff), of_b};

    // A tall problem has the solution of a square one, which the QR of a and b side by side leaves in its first rows.
    const Operand both = matrices(batch, m, n + sides), of_tall = good_statuses(batch);
    load(narrowed(both, both.rank() - 1, 0, n), a, Part::whole, of_tall, kGood);
    load(narrowed(both, both.rank() - 1, n, sides), b, Part::whole, of_b, kGood);
    helpers::geqrf(launch_, stack_of(both), stack_of(matrices(batch, n + sides, 1)));
    helpers::keep_part(launch_, corner(both, n, n), Part::upper);
    const Operand of_a =
        by_svd(x, corner(both, n, n), narrowed(corner(both, n, n + sides), both.rank() - 1, n, sides), cutoff);
    helpers::apply(launch_, elementwise::Maximum(), {of_a, {&of_a, &of_tall}, {DType::uint32, DType::uint32}, false});
    return {of_a, of_b};
  }

 private:
  /// x = V (U' b / s). Each matrix is decomposed once, however many right-hand sides it is broadcast to. Returns the
  /// statuses of `a`.
  Operand by_svd(const Operand& x, const Operand& a, const Operand& b, double cutoff) const {
    const Shape batch = batch_of(x.shape()), own = batch_of(a.shape());
    const std::int64_t m = a.shape()[-2], n = a.shape()[-1], shorter = std::min(m, n);
    const Operand u = matrices(own, m, shorter), s = matrices(own, shorter, 1), vh = matrices(own, shorter, n);
    const Operand of_a = run({Method::svd, a, {u, s, vh}}).of_a, projected = matrices(batch, shorter, b.shape()[-1]);
    helpers::matmul(launch_, projected, repeated(transposed(u), batch), b, false);
    helpers::divide_rows(launch_, projected, s, cutoff);
    helpers::matmul(launch_, x, repeated(transposed(vh), batch), projected, false);
    return of_a;
  }

  static bool is_small(const Job& job) {
    const std::int64_t side = std::max(job.rows(), job.columns()), sides = job.is_system() ? job.b().shape()[-1] : 0;
    if (side == 0) return true;  // only a determinant has a result then
    if constexpr (std::same_as<Backend, Cpu>) {
      if (job.method == Method::cholesky) return side <= kMaxCpuCholesky;
      return side <= (is_iterative(job.method) ? kMaxCpuJacobi : kMaxCpuDirect) && sides <= kMaxSmallSides;
    } else {
      const std::int64_t count =
          (job.is_system() ? distinct_matrices(job.a) : job.a).size() / (job.rows() * job.columns());
      if (job.method == Method::cholesky) return side <= kMaxGpuBatched;
      const bool has_batched_routine = !is_iterative(job.method) && job.method != Method::qr;
      return side <= (count < kMinGpuBatch  ? kMaxGpuAlone
                      : has_batched_routine ? kMaxGpuEliminated
                                            : kMaxGpuBatched) &&
             sides <= std::clamp<std::int64_t>(count, kMaxSmallSides, kMaxElements);
    }
  }

  /// Column-major matrices in scratch memory.
  Operand matrices(const Shape& batch, std::int64_t rows, std::int64_t columns) const {
    return transposed(launch_->scratch(dtype_, with_matrix(batch, columns, rows)));
  }
  int* ints(std::int64_t count) const { return launch_->template scratch<int>(count); }

  Operand cleared(const Operand& array) const {
    helpers::fill_bits(launch_, array, 0);
    return array;
  }
  Operand good_statuses(const Shape& batch) const { return cleared(launch_->scratch(DType::uint32, batch)); }

  void load(const Operand& copy, const Operand& source, Part part, const Operand& statuses, Status if_zero) const {
    helpers::copy(launch_, copy, source);
    helpers::screen(launch_, copy, part, statuses, kNotFinite, if_zero);
  }

  /// A column-major copy that is finite, and that a routine may overwrite.
  Operand screened(const Operand& source, Part part, const Operand& statuses, Status if_zero = kGood) const {
    const Operand copy = matrices(statuses.shape(), source.shape()[-2], source.shape()[-1]);
    load(copy, source, part, statuses, if_zero);
    return copy;
  }

  /// Returns the pivots.
  const int* factor_lu(const Stack& a, const Operand& statuses, Status if_singular) const {
    int *pivots = ints(a.count * a.rows), *info = ints(a.count);
    helpers::getrf(launch_, a, pivots, info);
    helpers::note_failures(launch_, statuses, info, if_singular);
    return pivots;
  }

  /// Each matrix is factored once: all the right-hand sides that it is broadcast to lie side by side, as its columns.
  Statuses solve(const Job& job) const {
    const Operand given = distinct_matrices(job.a);
    const Statuses statuses{good_statuses(batch_of(given.shape())), good_statuses(batch_of(job.a.shape()))};
    const bool is_general = job.method == Method::solve;
    const Stack a = stack_of(screened(given, job.part, statuses.of_a, is_general ? kGood : kSingular));
    const int* pivots = is_general ? factor_lu(a, statuses.of_a, kSingular) : nullptr;

    const Shape& shape = job.b().shape();
    Dims strides = shape.with(-2, 1).with(-1, a.rows);
    std::int64_t stride = a.rows * shape[-1];
    for (const bool is_broadcast : {true, false}) {
      for (int axis = shape.size() - 3; axis >= 0; --axis) {
        if ((given.shape()[axis] == 1) != is_broadcast) continue;
        strides[axis] = stride;
        stride *= shape[axis];
      }
    }
    const Operand x = launch_->scratch(dtype_, shape).view({shape, strides});
    load(x, job.b(), Part::whole, statuses.of_b, kGood);

    const std::int64_t columns = x.size() / a.count / a.rows, most = kMaxElements / a.rows;
    for (std::int64_t first = 0; first < columns; first += most) {
      const int taken = static_cast<int>(std::min(most, columns - first));
      const Stack b{dtype_, x.view({}, first * a.rows).data, a.count, columns * a.rows, a.rows, taken};
      if (is_general) helpers::getrs(launch_, a, pivots, b);
      else helpers::trsm(launch_, a, job.part, b);
    }
    helpers::copy(launch_, job.others[0], x);
    return statuses;
  }

  /// The ops of one input, whose copy is `a`.
  void decompose(const Job& job, const Operand& a, const Operand& statuses) const {
    if (job.method == Method::inverse) return invert(job.others[0], a, statuses);
    if (job.method == Method::cholesky) return cholesky(job.others[0], a, statuses);
    if (job.method == Method::qr) return qr(job.others[0], job.others[1], a);
    if (job.method == Method::svd) return svd(job, a, statuses);
    if (job.method == Method::eigh) return eigh(job.others[0], job.others[1], a, statuses);
    helpers::multiply_pivots(launch_, job, stack_of(a), factor_lu(stack_of(a), statuses, kGood));
  }

  void invert(const Operand& out, const Operand& a, const Operand& statuses) const {
    const std::int64_t n = a.shape()[-1];
    const Operand x = cleared(matrices(statuses.shape(), n, n));
    helpers::fill_bits(launch_, x.view({{statuses.size(), n}, {n * n, n + 1}}), helpers::bits_of(1, dtype_));
    helpers::getrs(launch_, stack_of(a), factor_lu(stack_of(a), statuses, kSingular), stack_of(x));
    helpers::copy(launch_, out, x);
  }

  void cholesky(const Operand& out, const Operand& a, const Operand& statuses) const {
    int* info = ints(statuses.size());
    helpers::potrf(launch_, stack_of(a), info);
    helpers::note_failures(launch_, statuses, info, kIndefinite);
    // An indefinite matrix can overflow to a NaN pivot, which not every potrf takes for a failure.
    helpers::screen(launch_, a, Part::lower, statuses, kIndefinite, kIndefinite);
    helpers::copy(launch_, out, a);
  }

  void qr(const Operand& q, const Operand& r, const Operand& a) const {
    const std::int64_t shorter = q.shape()[-1];
    const Stack tau = stack_of(matrices(batch_of(a.shape()), shorter, 1));
    Stack reflectors = stack_of(a);
    helpers::geqrf(launch_, reflectors, tau);
    helpers::copy(launch_, r, corner(a, shorter, a.shape()[-1]));
    helpers::keep_part(launch_, r, Part::upper);
    reflectors.columns = tau.rows;
    helpers::orgqr(launch_, reflectors, tau);
    helpers::copy(launch_, q, corner(a, a.shape()[-2], shorter));
  }

  void svd(const Job& job, const Operand& a, const Operand& statuses) const {
    const Shape& batch = statuses.shape();
    const std::int64_t n = job.columns();
    const Operand results[] = {matrices(batch, job.rows(), n), matrices(batch, n, 1), matrices(batch, n, n)};
    int* info = ints(statuses.size());
    helpers::gesvd(launch_, stack_of(a), stack_of(results[0]), stack_of(results[1]), stack_of(results[2]), info);
    helpers::note_failures(launch_, statuses, info, kUnconverged);
    for (int i = 0; i < 3; ++i) helpers::copy(launch_, job.others[i], results[i]);
  }

  void eigh(const Operand& values, const Operand& vectors, const Operand& a, const Operand& statuses) const {
    const Operand found = matrices(statuses.shape(), a.shape()[-1], 1);
    int* info = ints(statuses.size());
    helpers::syevd(launch_, stack_of(a), stack_of(found), info);
    helpers::note_failures(launch_, statuses, info, kUnconverged);
    helpers::copy(launch_, values, found);
    helpers::copy(launch_, vectors, a);
  }

  /// This forms no singular vectors, which saves about half the work. Returns the statuses of `a`.
  Operand by_gelsd(const Operand& x, const Operand& a, const Operand& b, double cutoff, const Operand& of_b) const {
    const std::int64_t m = a.shape()[-2], n = a.shape()[-1], sides = b.shape()[-1];
    const Operand of_a = good_statuses(of_b.shape()), both = cleared(matrices(of_b.shape(), std::max(m, n), sides));
    load(corner(both, m, sides), b, Part::whole, of_b, kGood);
    int* info = ints(of_a.size());
    helpers::gelsd(launch_, stack_of(screened(a, Part::whole, of_a)), stack_of(both), cutoff, info);
    helpers::note_failures(launch_, of_a, info, kUnconverged);
    helpers::copy(launch_, x, corner(both, n, sides));
    return of_a;
  }

  Backend launch_;
  DType dtype_;
};

template <class Backend>
void run_job(Backend launch, const Job& job, bool check) {
  const auto [of_a, of_b] = Solver(launch, job.a.dtype).run(job);
  const auto has_data = [](const Operand& result) { return result.data != nullptr; };
  const std::size_t results = job.is_system() ? 1 : std::ranges::count_if(job.others, has_data);
  helpers::conclude(launch, {job.others, results}, of_a, of_b, check);
}

template <class Backend>
void run_least_squares(Backend launch, const Operand& x, const Operand& a, const Operand& b, bool check) {
  const auto [of_a, of_b] = Solver(launch, a.dtype).least_squares(x, a, b);
  helpers::conclude(launch, {&x, 1}, of_a, of_b, check);
}

}  // namespace

void helpers::run_solver(Cpu launch, const Job& job, bool check) { run_job(launch, job, check); }
void helpers::least_squares(Cpu launch, const Operand& x, const Operand& a, const Operand& b, bool check) {
  run_least_squares(launch, x, a, b, check);
}

#ifdef NDOPS_WITH_CUDA
void helpers::run_solver(Cuda launch, const Job& job, bool check) { run_job(launch, job, check); }
void helpers::least_squares(Cuda launch, const Operand& x, const Operand& a, const Operand& b, bool check) {
  run_least_squares(launch, x, a, b, check);
}
#endif

}  // namespace ndops::detail
