// The tests' own idea of an array, which shares no code with the library.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <ndops/dtype.hpp>
#include <string>
#include <vector>

namespace tests {

namespace nd = ndops;
using nd::DType;

/// It holds every element of every dtype exactly.
using Number = long double;
using Numbers = std::vector<Number>;
using Extents = std::vector<std::int64_t>;

std::int64_t product(const Extents& extents);

/// Calls `visit(coordinates)` in C order.
void for_each_index(const Extents& shape, const std::function<void(const Extents&)>& visit);

struct Tensor {
  DType dtype = DType::float32;
  Extents shape;
  /// In C order.
  std::vector<Number> values;

  static Tensor zeros(DType dtype, const Extents& shape);
  /// `f(coordinates)` at each place.
  static Tensor generate(DType dtype, const Extents& shape, const std::function<Number(const Extents&)>& f);

  int rank() const { return static_cast<int>(shape.size()); }
  int axis(std::int64_t given) const { return static_cast<int>(given < 0 ? given + rank() : given); }
  /// The element at coordinates of a shape that this one broadcasts to.
  Number at(const Extents& coordinates) const;
};
using Tensors = std::vector<Tensor>;

/// The positions in `values` of each sub-array that `axes` span. Both levels are in C order.
std::vector<Extents> sub_arrays(const Extents& shape, const Extents& axes);

/// The order of sorts: NaNs are equal, and above everything.
inline bool precedes(Number a, Number b) { return a < b || (std::isnan(b) && !std::isnan(a)); }

/// The dtype of a mean, and that of a sum.
inline DType floating(DType dtype) { return is_floating(dtype) ? dtype : DType::float64; }
inline DType widened(DType dtype) {
  return is_floating(dtype) ? dtype : is_unsigned_integer(dtype) ? DType::uint64 : DType::int64;
}

Number lowest(DType dtype);
Number highest(DType dtype);
/// The nearest value of a floating dtype. For any other dtype, the value itself.
Number rounded(Number value, DType dtype);
/// An integer's low 64 bits, and the value that such bits have in an integer dtype.
std::uint64_t low_bits(Number integer);
Number wrapped(std::uint64_t bits, DType dtype);
/// What `cast` promises.
Number converted(Number value, DType from, DType to);

/// How far a float may be off: this many units in the last place of its value, or of `scale` if that is larger.
struct Tolerance {
  double ulps = 0, scale = 0;
  /// For float64, which has nothing wider to accumulate in.
  double float64_ulps = ulps;
  /// Whether only magnitudes are compared, as for eigenvectors.
  bool any_sign = false;
};

/// Empty if they are equal, NaN equalling NaN.
std::string difference(const Tensor& got, const Tensor& wanted, Tolerance tolerance = {});
/// The shape that both broadcast to.
Extents broadcast(Extents a, Extents b);
std::string to_string(const Extents& extents);

}  // namespace tests
