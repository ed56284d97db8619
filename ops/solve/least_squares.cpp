// Least squares of least norm, for either backend. A QR makes a tall problem square, and back substitution solves that
// if its rank is surely full. Anything else goes by singular values.
#include <cmath>
#include <limits>
#include <vector>

#include "ops/elementwise/helpers.hpp"
#include "ops/linalg/helpers.hpp"
#include "ops/reduce/helpers.hpp"
#include "ops/solve/plan.hpp"

namespace ndops::detail {
namespace {

using namespace solving;

template <class Backend>
class LeastSquares {
 public:
  LeastSquares(Backend launch, DType dtype) : scratch_(launch, dtype), launch_(launch) {}

  Statuses solve(const Operand& x, const Operand& given, const Operand& b) const {
    const Operand a = distinct_matrices(given);
    const Shape batch = batch_of(x.shape()), own = batch_of(a.shape());
    const std::int64_t m = a.shape()[-2], n = a.shape()[-1], sides = b.shape()[-1];
    const double cutoff = std::max(m, n) * (x.dtype == DType::float32 ? std::numeric_limits<float>::epsilon()
                                                                      : std::numeric_limits<double>::epsilon());
    const Operand of_b = scratch_.good_statuses(batch);
    if (m == 0) {
      helpers::fill_bits(launch_, x, 0);
      return {of_b, of_b};
    }
    if (own != batch || m < 2 * n || sides > n || m * (n + sides) > kMaxElements ||
        is_small<Backend>({Method::svd, a, {}}))
      return {by_singular_values(x, a, b, cutoff, of_b), of_b};

    // A tall problem has the solution of a square one, which the QR of a and b side by side leaves in its first rows.
    const Operand both = scratch_.matrices(batch, m, n + sides), of_tall = scratch_.good_statuses(batch);
    scratch_.load(narrowed(both, both.rank() - 1, 0, n), a, Part::whole, of_tall, kGood);
    scratch_.load(narrowed(both, both.rank() - 1, n, sides), b, Part::whole, of_b, kGood);
    helpers::geqrf(launch_, stack_of(both), stack_of(scratch_.matrices(batch, n + sides, 1)));
    const Operand r = corner(both, n, n), rotated = narrowed(corner(both, n, n + sides), both.rank() - 1, n, sides);
    helpers::keep_part(launch_, r, Part::upper);
    if (surely_have_full_rank(r, cutoff)) {
      back_substitute(x, r, rotated);
      return {of_tall, of_b};
    }
    const Operand of_a = by_singular_values(x, r, rotated, cutoff, of_b);
    helpers::apply(launch_, elementwise::Maximum(), {of_a, {&of_a, &of_tall}, {DType::uint32, DType::uint32}, false});
    return {of_a, of_b};
  }

 private:
  /// A bad system's solution is NaN.
  void back_substitute(const Operand& x, const Operand& r, const Operand& b) const {
    helpers::run_solver(launch_, {Method::triangular_solve, r, {x, b}, Part::upper}, false);
  }

  /// Whether no singular value of the upper triangles is near the cutoff. The Frobenius norm of M'M bounds the square
  /// of M's largest singular value, so those for R and for its inverse bound R's condition number, at little cost.
  bool surely_have_full_rank(const Operand& r, double cutoff) const {
    const ScratchScope scope(*launch_);
    const Shape batch = batch_of(r.shape());
    const std::int64_t n = r.shape()[-1], count = r.size() / (n * n);
    const Operand inverse = scratch_.matrices(batch, n, n), gram = scratch_.matrices(batch, n, n);
    back_substitute(inverse, r, repeated(scratch_.identities({}, n), batch));
    const Operand norms = launch_->scratch(DType::float64, {2, count});
    for (const int i : {0, 1}) {
      const Operand& matrix = i == 0 ? r : inverse;
      helpers::matmul(launch_, gram, transposed_matrices(matrix), matrix, false);
      helpers::reduce_total(launch_, {norms.view(ShapeInfo(batch), i * count), gram, AxisSet({-2, -1}, gram.rank())},
                            Total::norm2);
    }
    std::vector<double> found(norms.size());
    if constexpr (std::same_as<Backend, Cpu>) std::copy_n(norms.as<double>(), found.size(), found.begin());
    else launch_->read_back(found.data(), norms.data, found.size() * sizeof(double));
    // The factor of 2 allows for the inverse's rounding. After an overflow or a zero pivot, the comparison is false.
    bool are_safe = true;
    for (std::int64_t i = 0; i < count; ++i) are_safe &= 2 * cutoff * std::sqrt(found[i] * found[count + i]) < 1;
    return are_safe;
  }

  /// Returns the statuses of `a`.
  Operand by_singular_values(const Operand& x, const Operand& a, const Operand& b, double cutoff,
                             const Operand& of_b) const {
    if constexpr (std::same_as<Backend, Cpu>) {
      const auto [shorter, longer] = std::minmax({a.shape()[-2], a.shape()[-1]});
      if (batch_of(a.shape()) == of_b.shape() && longer > kMaxCpuJacobi && b.shape()[-1] <= shorter)
        return by_gelsd(x, a, b, cutoff, of_b);
    }
    return by_svd(x, a, scratch_.screened(b, Part::whole, of_b), cutoff);
  }

  /// x = V (U' b / s). Each matrix is decomposed once, however many right-hand sides it is broadcast to. Returns the
  /// statuses of `a`.
  Operand by_svd(const Operand& x, const Operand& a, const Operand& b, double cutoff) const {
    const Shape batch = batch_of(x.shape()), own = batch_of(a.shape());
    const std::int64_t m = a.shape()[-2], n = a.shape()[-1], shorter = std::min(m, n);
    const Operand u = scratch_.matrices(own, m, shorter), s = scratch_.matrices(own, shorter, 1),
                  vh = scratch_.matrices(own, shorter, n);
    const Operand of_a = run(launch_, {Method::svd, a, {u, s, vh}}).of_a,
                  projected = scratch_.matrices(batch, shorter, b.shape()[-1]);
    helpers::matmul(launch_, projected, repeated(transposed_matrices(u), batch), b, false);
    helpers::divide_rows(launch_, projected, s, cutoff);
    helpers::matmul(launch_, x, repeated(transposed_matrices(vh), batch), projected, false);
    return of_a;
  }

  /// This forms no singular vectors, which saves about half the work. Returns the statuses of `a`.
  Operand by_gelsd(const Operand& x, const Operand& a, const Operand& b, double cutoff, const Operand& of_b) const {
    const std::int64_t m = a.shape()[-2], n = a.shape()[-1], sides = b.shape()[-1];
    const Operand of_a = scratch_.good_statuses(of_b.shape()),
                  both = scratch_.cleared(scratch_.matrices(of_b.shape(), std::max(m, n), sides));
    scratch_.load(corner(both, m, sides), b, Part::whole, of_b, kGood);
    int* info = scratch_.ints(of_a.size());
    helpers::gelsd(launch_, stack_of(scratch_.screened(a, Part::whole, of_a)), stack_of(both), cutoff, info);
    helpers::note_failures(launch_, of_a, info, kUnconverged);
    helpers::copy(launch_, x, corner(both, n, sides));
    return of_a;
  }

  Scratch<Backend> scratch_;
  Backend launch_;
};

}  // namespace

template <class Backend>
void helpers::least_squares(Backend launch, const Operand& x, const Operand& a, const Operand& b, bool check) {
  const auto [of_a, of_b] = LeastSquares(launch, a.dtype).solve(x, a, b);
  conclude(launch, {&x, 1}, of_a, of_b, check);
}

template void helpers::least_squares(Cpu, const Operand&, const Operand&, const Operand&, bool);
#ifdef NDOPS_WITH_CUDA
template void helpers::least_squares(Cuda, const Operand&, const Operand&, const Operand&, bool);
#endif

}  // namespace ndops::detail
