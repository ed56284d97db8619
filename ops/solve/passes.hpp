// The passes before and after a solver, on the visit engine of either backend: screening for bad data, determinants
// from LU factors, and the NaNs and the report for bad matrices.
#pragma once

#include "ops/engine/atomics.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/visit.hpp"
#include "ops/solve/small_direct.hpp"
#include "ops/solve/tuning.hpp"

namespace ndops::detail::solving {

/// The loops over all elements, in the order of their memory. The offsets are an element's, its matrix's number, and
/// how far it is above the diagonal.
inline Loop<3> element_loop(const Operand& matrices) {
  Loop<3> loop;
  loop.add({matrices.shape()[-1], {matrices.layout.stride(-1), 0, 1}});
  loop.add({matrices.shape()[-2], {matrices.layout.stride(-2), 0, -1}});
  std::int64_t count = 1;
  for (int axis = matrices.rank() - 3; axis >= 0; count *= matrices.shape()[axis--])
    loop.add({matrices.shape()[axis], {matrices.layout.stride(axis), count, 0}});
  return loop.in_memory_order(0);
}

template <class T>
struct Screen {
  NDOPS_HOST_DEVICE void operator()(const Offsets<3>& at, std::int64_t /*number*/) const {
    T& x = matrices[at[0]];
    if (!holds(part, 0, at[2])) {
      x = 0;
    } else if (statuses != nullptr && !is_finite(x)) {
      x = 0;
      raise_to(statuses + at[1], if_not_finite);
    } else if (statuses != nullptr && at[2] == 0 && x == 0) {
      raise_to(statuses + at[1], if_zero);
    }
  }

  T* matrices;
  Part part;
  std::uint32_t* statuses;
  std::uint32_t if_not_finite, if_zero;
};

template <class Backend>
void screen(Backend launch, const Operand& matrices, Part part, const Operand& statuses, Status if_not_finite,
            Status if_zero) {
  switch_real(matrices.dtype, [&]<class T>(T) {
    visit_all(launch, element_loop(matrices),
              Screen<T>{matrices.as<T>(), part, statuses.as<std::uint32_t>(), if_not_finite, if_zero});
  });
}

struct NoteFailure {
  NDOPS_HOST_DEVICE void operator()(const Offsets<1>& /*at*/, std::int64_t matrix) const {
    if (info[matrix] != 0 && statuses[matrix] < failure) statuses[matrix] = failure;
  }

  std::uint32_t* statuses;
  const int* info;
  std::uint32_t failure;
};

template <class Backend>
void note_failures(Backend launch, const Operand& statuses, const int* info, Status failure) {
  visit_all(launch, counted_loop(statuses.size()), NoteFailure{statuses.as<std::uint32_t>(), info, failure});
}

template <class T>
struct MultiplyPivots {
  NDOPS_HOST_DEVICE void operator()(const Offsets<2>& at, std::int64_t matrix) const {
    PivotProduct product;
    for (std::int64_t i = 0; i < n; ++i) {
      product.multiply(lu[(matrix * n + i) * n + i]);
      if (pivots[matrix * n + i] != i + 1) product.negate();  // LAPACK counts rows from 1
    }
    product.write(first + at[0], logarithm + at[1]);
  }

  const T* lu;
  const int* pivots;
  std::int64_t n;
  T *first, *logarithm;
};

template <class Backend>
void multiply_pivots(Backend launch, const Job& job, const Stack& lu, const int* pivots) {
  switch_real(lu.dtype, [&]<class T>(T) {
    visit_all(launch, batch_loop(job.others[0], job.others[1]),
              MultiplyPivots<T>{lu.at<T>(0), pivots, lu.rows, job.others[0].as<T>(), job.others[1].as<T>()});
  });
}

template <class T>
struct DivideRow {
  NDOPS_HOST_DEVICE void operator()(const Offsets<3>& at, std::int64_t /*number*/) const {
    x[at[0]] = s[at[1]] > cutoff * s[at[2]] ? x[at[0]] / s[at[1]] : 0;
  }

  T* x;
  const T* s;
  T cutoff;
};

template <class Backend>
void divide_rows(Backend launch, const Operand& x, const Operand& s, double cutoff) {
  const ShapeInfo largest(s.shape().with(-2, 1), s.layout.strides());
  switch_real(x.dtype, [&]<class T>(T) {
    visit_all(launch, loop_over(x.layout, s.layout, largest).in_memory_order(0),
              DivideRow<T>{x.as<T>(), s.as<T>(), static_cast<T>(cutoff)});
  });
}

/// A bad matrix's number and status, packed so that the first matrix has the greatest word. 0 stands for none.
using FirstBad = AtomicWord<std::uint64_t>;
inline constexpr int kStatusBits = 3;

/// Fills a share of one matrix of a result, if it is bad.
template <class T>
struct FillBad {
  NDOPS_HOST_DEVICE void operator()(const Offsets<4>& at, std::int64_t number) const {
    const std::uint32_t status = std::max(of_a[at[1]], of_b[at[2]]);
    if (status == kGood) return;
    const Strided<T> matrix = result.shifted(at[0]);
    for (std::int64_t i = at[3]; i < elements; i += shares)
      matrix(i / columns, i % columns) = std::numeric_limits<T>::quiet_NaN();
    if (first_bad != nullptr) raise_to(first_bad, ~(static_cast<FirstBad>(number / shares) << kStatusBits | status));
  }

  Strided<T> result;
  std::int64_t elements, columns, shares;
  const std::uint32_t *of_a, *of_b;
  FirstBad* first_bad;
};

struct ReportFirst {
  NDOPS_HOST_DEVICE void operator()(const Offsets<1>& /*at*/, std::int64_t /*number*/) const {
    if (*first_bad == 0) return;
    const FirstBad word = ~*first_bad;
    FaultReport with_reason = report;
    with_reason.message = messages[word % (1 << kStatusBits) - 1];
    with_reason(static_cast<std::int64_t>(word >> kStatusBits));
  }

  const FirstBad* first_bad;
  FaultReport report;
  /// For each bad Status.
  const char* messages[kNotFinite];
};

template <class Backend>
void conclude(Backend launch, std::span<const Operand> results, const Operand& of_a, const Operand& of_b, bool check) {
  const Operand first_bad = check ? launch->scratch(DType::uint64, {}) : Operand();
  if (check) helpers::fill_bits(launch, first_bad, 0);
  for (const Operand& result : results) {
    const std::int64_t columns = result.shape()[-1], elements = result.shape()[-2] * columns;
    const std::int64_t shares = std::max<std::int64_t>(ceil_div(elements, kFilledPerVisit), 1);
    const int rank = result.rank() - 2;
    Loop<4> loop;
    loop.add({shares, {0, 0, 0, 1}});
    for (int axis = rank - 1; axis >= 0; --axis) {
      loop.add({result.shape()[axis],
                {result.layout.stride(axis), broadcast_stride(of_a.layout, axis, rank),
                 broadcast_stride(of_b.layout, axis, rank), 0}});
    }
    switch_real(result.dtype, [&]<class T>(T) {
      visit_all(launch, loop.merged(),
                FillBad<T>{first_of<T>(result), elements, columns, shares, of_a.as<std::uint32_t>(),
                           of_b.as<std::uint32_t>(), first_bad.as<FirstBad>()});
    });
  }
  if (!check) return;
  const FaultReport report = launch->fault_report("matrix {value} of the batch is bad");
  visit_all(launch, counted_loop(1),
            ReportFirst{first_bad.as<FirstBad>(),
                        report,
                        {"the iteration did not converge for matrix {value} of the batch",
                         "matrix {value} of the batch is not positive definite",
                         "matrix {value} of the batch is singular", "matrix {value} of the batch is not finite"}});
}

}  // namespace ndops::detail::solving
