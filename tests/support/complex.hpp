// Complex arrays in every layout, and their comparison with std::complex.
#pragma once

#include <complex>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"

namespace tests {

using Complex = std::complex<double>;
using Complexes = std::vector<Complex>;

inline constexpr DType kComplexDTypes[] = {DType::complex64, DType::complex128};

inline Complexes values_of(const nd::NDArray& x) { return x.to_vector<Complex>(); }

inline double epsilon_of(DType dtype) { return nd::part_dtype(dtype) == DType::float64 ? 0x1p-52 : 0x1p-23; }

/// Normal random numbers in a real or complex dtype, with the strides that `layout` gives a real array.
inline nd::NDArray noise(DType dtype, const Extents& shape, Layout layout = Layout::c, std::int64_t seed = 0) {
  const nd::NDArray model = Fenced(DType::uint8, shape, layout).array();
  std::int64_t size = model.offset() + 1;
  for (int axis = 0; axis < model.rank(); ++axis)
    size += std::max<std::int64_t>(model.strides()[axis], 0) * shape[axis];
  const nd::NDArray parts = nd::random_normal({.shape = {2 * size}, .seed = seed, .dtype = nd::part_dtype(dtype)});
  return {parts.buffer(), model.shape_info(), dtype, model.offset()};
}

/// Whether each is within `ulps` of the largest magnitude that is wanted.
inline bool is_near(const nd::NDArray& got, const Complexes& wanted, double ulps) {
  const Complexes values = values_of(got);
  double largest = 0;
  for (const Complex z : wanted) largest = std::max(largest, std::abs(z));
  if (values.size() != wanted.size()) return false;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::abs(values[i] - wanted[i]) <= ulps * epsilon_of(got.dtype()) * largest) continue;
    UNSCOPED_INFO("element " << i << " is " << values[i] << ", and not " << wanted[i]);
    return false;
  }
  return true;
}

}  // namespace tests
