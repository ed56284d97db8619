// Sums of dense floats, in Highway.
#pragma once

#include "src/array/convert.hpp"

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

}  // namespace ndops::detail
