// A thread for each small matrix of a batch, on either backend.
#pragma once

#include "ops/solve/small_jacobi.hpp"

namespace ndops::detail::solving {

/// A visit of `batch_loop(job)`, which runs an algorithm on one matrix in a Workspace.
template <class Algorithm, class T, int Side>
class EachMatrix {
 public:
  /// Workspaces with no `Side` are interleaved in scratch memory, so that the accesses of a warp coalesce.
  EachMatrix(Launch& launch, const Job& job, const Operand& statuses)
      : first_{first_of<T>(job.a),
               {first_of<T>(job.others[0]), first_of<T>(job.others[1]), first_of<T>(job.others[2])},
               static_cast<int>(job.rows()),
               static_cast<int>(job.columns()),
               static_cast<int>(job.others[0].shape().back()),
               job.part},
        statuses_(statuses.as<std::uint32_t>()) {
    if constexpr (Side == 0) {
      const std::int64_t count = statuses.size(), shorter = std::min(job.rows(), job.columns());
      const auto take = [&](std::int64_t rows, std::int64_t columns) {
        return Strided<T>{launch.scratch<T>(count * rows * columns), count * columns, count};
      };
      scratch_ = {take(job.rows(), job.columns()), take(shorter, is_iterative(job.method) ? shorter : 1),
                  take(std::max(job.rows(), job.columns()), 1)};
    }
  }

  NDOPS_HOST_DEVICE void operator()(const Offsets<4>& at, std::int64_t number) const {
    const Problem<T> problem{
        first_.a.shifted(at[0]),
        {first_.others[0].shifted(at[1]), first_.others[1].shifted(at[2]), first_.others[2].shifted(at[3])},
        first_.rows,
        first_.columns,
        first_.sides,
        first_.part};
    Workspace<T, Side> space;
    if constexpr (Side == 0)
      space = {scratch_.a.shifted(number), scratch_.v.shifted(number), scratch_.w.shifted(number)};
    statuses_[number] = load(problem, space) ? Algorithm::run(problem, space) : kNotFinite;
  }

 private:
  Problem<T> first_;
  Workspace<T, 0> scratch_{};
  std::uint32_t* statuses_;
};

inline Loop<4> batch_loop(const Job& job) { return batch_loop(job.a, job.others[0], job.others[1], job.others[2]); }

/// Calls `f(Algorithm{}, T{})` for a job.
template <class F>
void switch_algorithm(const Job& job, const F& f) {
  switch_real(job.a.dtype, [&](auto zero) {
    switch (job.method) {
      case Method::solve:
      case Method::triangular_solve:
      case Method::inverse: return f(SmallSystem{}, zero);
      case Method::cholesky: return f(SmallCholesky{}, zero);
      case Method::determinant: return f(SmallDeterminant{}, zero);
      case Method::qr: return f(SmallQr{}, zero);
      case Method::svd: return f(SmallSvd{}, zero);
      case Method::eigh: return f(SmallEigh{}, zero);
    }
  });
}

}  // namespace ndops::detail::solving
