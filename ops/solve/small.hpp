// A thread for each small matrix of a batch, on either backend.
#pragma once

#include "ops/solve/small_jacobi.hpp"

namespace ndops::detail::solving {

/// The extents of a job's Workspace, besides those of its matrix.
struct WorkspaceSize {
  explicit WorkspaceSize(const Job& job)
      : shorter(std::min(job.rows(), job.columns())),
        longer(std::max(job.rows(), job.columns())),
        v_columns(is_iterative(job.method) ? shorter : 1) {}

  std::int64_t shorter, longer, v_columns;
};

/// A job as the threads take it. Each has a matrix's number, and its offsets from `batch_loop(job)`.
template <class T>
struct Batch {
  /// Workspaces in scratch memory are interleaved, so that the accesses of a warp coalesce.
  Batch(Launch& launch, const Job& job, const Operand& all_statuses, bool works_in_scratch)
      : first{first_of<T>(job.a),
              {first_of<T>(job.others[0]), first_of<T>(job.others[1]), first_of<T>(job.others[2])},
              static_cast<int>(job.rows()),
              static_cast<int>(job.columns()),
              static_cast<int>(job.others[0].shape().back()),
              job.part},
        statuses(all_statuses.as<std::uint32_t>()) {
    if (!works_in_scratch) return;
    const std::int64_t count = all_statuses.size();
    const auto take = [&](std::int64_t rows, std::int64_t columns) {
      return Strided<T>{launch.scratch<T>(count * rows * columns), count * columns, count};
    };
    const WorkspaceSize size(job);
    scratch = {take(job.rows(), job.columns()), take(size.shorter, size.v_columns), take(size.longer, 1)};
  }

  NDOPS_HOST_DEVICE Problem<T> problem(const Offsets<4>& at) const {
    return {first.a.shifted(at[0]),
            {first.others[0].shifted(at[1]), first.others[1].shifted(at[2]), first.others[2].shifted(at[3])},
            first.rows,
            first.columns,
            first.sides,
            first.part};
  }
  NDOPS_HOST_DEVICE Workspace<T, 0> scratch_of(std::int64_t number) const {
    return {scratch.a.shifted(number), scratch.v.shifted(number), scratch.w.shifted(number)};
  }
  template <class Algorithm, class Space>
  NDOPS_HOST_DEVICE void run(const Problem<T>& problem, Space& space, std::int64_t number) const {
    statuses[number] = load(problem, space) ? Algorithm::run(problem, space) : kNotFinite;
  }

  Problem<T> first;
  Workspace<T, 0> scratch{};
  std::uint32_t* statuses;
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
