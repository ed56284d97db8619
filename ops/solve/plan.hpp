// What the plans of the solvers and of least squares share.
#pragma once

#include "ops/engine/copy.hpp"
#include "ops/engine/views.hpp"
#include "ops/solve/helpers.hpp"
#include "ops/solve/tuning.hpp"
#include "shape/broadcast.hpp"

namespace ndops::detail::solving {

/// The top left corner of each matrix.
inline Operand corner(const Operand& matrices, std::int64_t rows, std::int64_t columns) {
  return matrices.view({with_matrix(batch_of(matrices.shape()), rows, columns), matrices.layout.strides()});
}

inline Operand repeated(const Operand& matrices, const Shape& batch) {
  return matrices.view(
      broadcast_layout(matrices.layout, with_matrix(batch, matrices.shape()[-2], matrices.shape()[-1])));
}

/// For what `Scratch::matrices` made.
inline Stack stack_of(const Operand& matrices) {
  const std::int64_t rows = matrices.shape()[-2], columns = matrices.shape()[-1];
  return {matrices.dtype, matrices.data,          matrices.size() / (rows * columns),
          rows * columns, static_cast<int>(rows), static_cast<int>(columns)};
}

/// Whether a job suits our own kernels, which give each matrix a thread.
template <class Backend>
bool is_small(const Job& job) {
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

/// The statuses of the matrices of `a`, and of the right-hand sides.
struct Statuses {
  Operand of_a, of_b;
};

/// Runs a job, and leaves the results of its bad matrices unspecified.
template <class Backend>
Statuses run(Backend launch, const Job& job);

/// Makes the working copies of one call.
template <class Backend>
class Scratch {
 public:
  Scratch(Backend launch, DType dtype) : launch_(launch), dtype_(dtype) {}

  /// Column-major matrices in scratch memory.
  Operand matrices(const Shape& batch, std::int64_t rows, std::int64_t columns) const {
    return transposed_matrices(launch_->scratch(dtype_, with_matrix(batch, columns, rows)));
  }
  int* ints(std::int64_t count) const { return launch_->template scratch<int>(count); }

  Operand cleared(const Operand& array) const {
    helpers::fill_bits(launch_, array, 0);
    return array;
  }
  Operand identities(const Shape& batch, std::int64_t n) const {
    const Operand x = cleared(matrices(batch, n, n));
    helpers::fill_bits(launch_, x.view({{x.size() / (n * n), n}, {n * n, n + 1}}), helpers::bits_of(1, dtype_));
    return x;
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

 private:
  Backend launch_;
  DType dtype_;
};

}  // namespace ndops::detail::solving
