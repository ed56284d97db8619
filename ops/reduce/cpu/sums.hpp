// Sums of dense floats, in Highway.
#pragma once

#include "ops/engine/online_softmax.hpp"
#include "ops/engine/squares.hpp"

namespace ndops::detail {

template <class T>
struct DenseRows {
  const T* first;
  std::int64_t pitch;
  int rows, columns;
};

/// Add to a total for each row, or for each column.
template <class T>
void add_up_rows(double* totals, const DenseRows<T>& matrix);
template <class T>
void add_up_columns(double* totals, const DenseRows<T>& matrix);

/// A float whose square a double holds.
template <class T>
concept NarrowFloat = Floating<T> && sizeof(T) < 8;

/// Adds the squares of each row to its total. T is a NarrowFloat.
template <class T>
void add_up_squares(reducers::PlainSquares<double>* totals, const DenseRows<T>& matrix);

/// The sum of each value less `origin`, or of the squares of those. T is a NarrowFloat.
template <class T>
double add_up_distances(const T* values, int count, double origin, bool squared);

/// For up to ReducePlan::kRun values. Unless the highest is finite and none is NaN, the sum is NaN.
template <class T>
reducers::OnlineSoftmax<double> add_up_exponentials(const T* values, int count);

}  // namespace ndops::detail
