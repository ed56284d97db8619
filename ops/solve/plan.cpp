// States each op as calls of LAPACK's routines on column-major copies, for either backend; or hands a batch of small
// matrices to our own kernels.
#include "ops/solve/plan.hpp"

namespace ndops::detail {
namespace {

using namespace solving;

template <class Backend>
class Solver {
 public:
  Solver(Backend launch, DType dtype) : scratch_(launch, dtype), launch_(launch) {}

  Statuses run(const Job& job) const {
    if (job.method == Method::svd && job.rows() < job.columns()) {
      const auto& [u, s, vh] = job.others;
      return run({Method::svd, transposed_matrices(job.a), {transposed_matrices(vh), s, transposed_matrices(u)}});
    }
    if (job.is_system() && !is_small<Backend>(job)) return solve(job);
    const Operand statuses = launch_->scratch(DType::uint32, batch_of(job.a.shape()));
    if (is_small<Backend>(job)) helpers::solve_small(launch_, job, statuses);
    else decompose(job, scratch_.screened(job.a, job.part, scratch_.cleared(statuses)), statuses);
    return {statuses, statuses};
  }

 private:
  /// Returns the pivots.
  const int* factor_lu(const Stack& a, const Operand& statuses, Status if_singular) const {
    int *pivots = scratch_.ints(a.count * a.rows), *info = scratch_.ints(a.count);
    helpers::getrf(launch_, a, pivots, info);
    helpers::note_failures(launch_, statuses, info, if_singular);
    return pivots;
  }

  /// Each matrix is factored once: all the right-hand sides that it is broadcast to lie side by side, as its columns.
  Statuses solve(const Job& job) const {
    const Operand given = distinct_matrices(job.a);
    const Statuses statuses{scratch_.good_statuses(batch_of(given.shape())),
                            scratch_.good_statuses(batch_of(job.a.shape()))};
    const bool is_general = job.method == Method::solve;
    const Stack a = stack_of(scratch_.screened(given, job.part, statuses.of_a, is_general ? kGood : kSingular));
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
    const Operand x = launch_->scratch(job.a.dtype, shape).view({shape, strides});
    scratch_.load(x, job.b(), Part::whole, statuses.of_b, kGood);

    const std::int64_t columns = x.size() / a.count / a.rows, most = kMaxElements / a.rows;
    for (std::int64_t first = 0; first < columns; first += most) {
      const int taken = static_cast<int>(std::min(most, columns - first));
      const Stack b{job.a.dtype, x.view({}, first * a.rows).data, a.count, columns * a.rows, a.rows, taken};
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
    const Operand x = scratch_.identities(statuses.shape(), a.shape()[-1]);
    helpers::getrs(launch_, stack_of(a), factor_lu(stack_of(a), statuses, kSingular), stack_of(x));
    helpers::copy(launch_, out, x);
  }

  void cholesky(const Operand& out, const Operand& a, const Operand& statuses) const {
    int* info = scratch_.ints(statuses.size());
    helpers::potrf(launch_, stack_of(a), info);
    helpers::note_failures(launch_, statuses, info, kIndefinite);
    // An indefinite matrix can overflow to a NaN pivot, which not every potrf takes for a failure.
    helpers::screen(launch_, a, Part::lower, statuses, kIndefinite, kIndefinite);
    helpers::copy(launch_, out, a);
  }

  void qr(const Operand& q, const Operand& r, const Operand& a) const {
    const std::int64_t shorter = q.shape()[-1];
    const Stack tau = stack_of(scratch_.matrices(batch_of(a.shape()), shorter, 1));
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
    const Operand results[] = {scratch_.matrices(batch, job.rows(), n), scratch_.matrices(batch, n, 1),
                               scratch_.matrices(batch, n, n)};
    int* info = scratch_.ints(statuses.size());
    helpers::gesvd(launch_, stack_of(a), stack_of(results[0]), stack_of(results[1]), stack_of(results[2]), info);
    helpers::note_failures(launch_, statuses, info, kUnconverged);
    for (int i = 0; i < 3; ++i) helpers::copy(launch_, job.others[i], results[i]);
  }

  void eigh(const Operand& values, const Operand& vectors, const Operand& a, const Operand& statuses) const {
    const Operand found = scratch_.matrices(statuses.shape(), a.shape()[-1], 1);
    int* info = scratch_.ints(statuses.size());
    helpers::syevd(launch_, stack_of(a), stack_of(found), info);
    helpers::note_failures(launch_, statuses, info, kUnconverged);
    helpers::copy(launch_, values, found);
    helpers::copy(launch_, vectors, a);
  }

  Scratch<Backend> scratch_;
  Backend launch_;
};

}  // namespace

template <class Backend>
Statuses solving::run(Backend launch, const Job& job) {
  return Solver(launch, job.a.dtype).run(job);
}

template <class Backend>
void helpers::run_solver(Backend launch, const Job& job, bool check) {
  const auto [of_a, of_b] = run(launch, job);
  const auto has_data = [](const Operand& result) { return result.data != nullptr; };
  const std::size_t results = job.is_system() ? 1 : std::ranges::count_if(job.others, has_data);
  conclude(launch, {job.others, results}, of_a, of_b, check);
}

template Statuses solving::run(Cpu, const Job&);
template void helpers::run_solver(Cpu, const Job&, bool);
#ifdef NDOPS_WITH_CUDA
template Statuses solving::run(Cuda, const Job&);
template void helpers::run_solver(Cuda, const Job&, bool);
#endif

}  // namespace ndops::detail
