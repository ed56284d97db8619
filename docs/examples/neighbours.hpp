#pragma once

#include <cmath>
#include <ndops/ndops.hpp>
#include <stdexcept>

namespace examples {

namespace nd = ndops;

/// A sparse matrix in CSR form: row i is `columns` and `distances` from `row_starts[i]` up to `row_starts[i + 1]`.
struct NeighbourGraph {
  nd::NDArray row_starts, columns, distances;
};

/// For each row of `points`, [count, dimensions], the `k` nearest others, nearest first. Every pair is compared,
/// `chunk` rows at a time.
inline NeighbourGraph nearest_neighbours(const nd::NDArray& points, std::int64_t k, std::int64_t chunk = 4096) {
  const std::int64_t count = points.extent(0);
  if (points.rank() != 2 || k >= count) throw std::invalid_argument("the points must be a matrix of more than k rows");
  const nd::NDArray x = points - nd::reduce_mean(points, {.axes = 0});  // far from 0, the products would lose precision
  const nd::NDArray squares = nd::reduce_sum(x * x, {.axes = 1});
  const nd::NDArray nearest = nd::NDArray::empty({count, k}, x.dtype());
  const nd::NDArray columns = nd::NDArray::empty({count, k}, nd::DType::int64);

  for (std::int64_t first = 0; first < count; first += chunk) {
    // |a - b|^2 = |a|^2 + |b|^2 - 2 a.b, and the first term is the same all along a row.
    const nd::Range rows{first, first + chunk};
    const nd::NDArray ranks = nd::matmul(x[rows] * -2, x.transpose());
    ranks += squares;
    ranks.diagonal(first).fill(INFINITY);
    nd::top_k(ranks, {.k = k, .largest = false}, {.out = {nearest[rows], columns[rows]}});
  }
  const nd::NDArray distances = nd::sqrt(nd::maximum(nearest + squares.expand_dims(1), 0));
  return {nd::arange({.stop = count + 1}) * k, columns.reshape({-1}), distances.reshape({-1})};
}

}  // namespace examples
