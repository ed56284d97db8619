#include "tests/support/tensor.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <sstream>

namespace tests {

std::int64_t product(const Extents& extents) {
  return std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies());
}

void for_each_index(const Extents& shape, const std::function<void(const Extents&)>& visit) {
  Extents at(shape.size());
  for (std::int64_t left = product(shape); left > 0; --left) {
    visit(at);
    for (auto axis = std::ssize(at) - 1; axis >= 0 && ++at[axis] == shape[axis]; --axis) at[axis] = 0;
  }
}

Tensor Tensor::zeros(DType dtype, const Extents& shape) { return {dtype, shape, std::vector<Number>(product(shape))}; }

Tensor Tensor::generate(DType dtype, const Extents& shape, const std::function<Number(const Extents&)>& f) {
  Tensor result{dtype, shape, {}};
  result.values.reserve(product(shape));
  for_each_index(shape, [&](const Extents& at) { result.values.push_back(f(at)); });
  return result;
}

Number Tensor::at(const Extents& coordinates) const {
  std::int64_t position = 0;
  const std::size_t skipped = coordinates.size() - shape.size();
  for (std::size_t i = 0; i < shape.size(); ++i) {
    position = position * shape[i] + (shape[i] == 1 ? 0 : coordinates[skipped + i]);
  }
  return values.at(position);
}

std::vector<Extents> sub_arrays(const Extents& shape, const Extents& axes) {
  Extents numbering = shape;
  for (const std::int64_t axis : axes) numbering[axis] = 1;
  std::vector<Extents> groups(product(numbering));
  std::int64_t position = 0;
  for_each_index(shape, [&](const Extents& at) {
    std::int64_t group = 0;
    for (std::size_t i = 0; i < shape.size(); ++i) group = group * numbering[i] + (numbering[i] == 1 ? 0 : at[i]);
    groups[group].push_back(position++);
  });
  return groups;
}

Number lowest(DType dtype) {
  if (is_floating(dtype)) return -INFINITY;
  return is_signed_integer(dtype) ? -std::ldexp(1.0L, 8 * size_of(dtype) - 1) : 0;
}

Number highest(DType dtype) {
  if (is_floating(dtype)) return INFINITY;
  return dtype == DType::boolean ? 1 : lowest(dtype) + std::ldexp(1.0L, 8 * size_of(dtype)) - 1;
}

Number rounded(Number value, DType dtype) {
  if (dtype == DType::float32) return static_cast<float>(value);
  if (dtype == DType::float64) return static_cast<double>(value);
  if (!is_floating(dtype) || !std::isfinite(value) || value == 0) return value;
  const int decimals = dtype == DType::float16 ? 10 : 7;
  const int top_exponent = dtype == DType::float16 ? 15 : 127;
  const int unit = std::max(std::ilogb(value), 1 - top_exponent) - decimals;
  const Number result = std::ldexp(std::rint(std::ldexp(value, -unit)), unit);
  return result != 0 && std::ilogb(result) > top_exponent ? result * INFINITY : result;
}

std::uint64_t low_bits(Number integer) {
  // A reference runs before its op can refuse floats.
  if (!(integer >= -0x1p63L && integer < 0x1p64L)) return 0;
  // Each half fits an int64. A cast would branch on the sign and change the x87 rounding mode, both of which are slow.
  const std::int64_t high = std::llrint(integer * 0x1p-32L), low = std::llrint(integer - high * 0x1p32L);
  return (static_cast<std::uint64_t>(high) << 32) + static_cast<std::uint64_t>(low);
}

Number wrapped(std::uint64_t bits, DType dtype) {
  if (dtype == DType::boolean) return bits != 0 ? 1 : 0;
  const int spare = 64 - 8 * size_of(dtype);
  if (is_signed_integer(dtype)) return static_cast<std::int64_t>(bits << spare) >> spare;
  return bits << spare >> spare;
}

Number converted(Number value, DType from, DType to) {
  if (to == DType::boolean) return value != 0 ? 1 : 0;
  if (is_floating(to)) return rounded(value, to);
  if (!is_floating(from)) return wrapped(low_bits(value), to);
  return std::isnan(value) ? 0 : std::clamp(std::trunc(value), lowest(to), highest(to));
}

std::string to_string(const Extents& extents) {
  std::string text;
  for (const std::int64_t extent : extents) text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return "[" + text + "]";
}

Extents broadcast(Extents a, Extents b) {
  if (a.size() < b.size()) std::swap(a, b);
  std::transform(b.rbegin(), b.rend(), a.rbegin(), a.rbegin(), [](auto x, auto y) { return x == 1 ? y : x; });
  return a;
}

std::string difference(const Tensor& got, const Tensor& wanted, Tolerance tolerance) {
  std::ostringstream text;
  text.precision(20);
  if (got.dtype != wanted.dtype || got.shape != wanted.shape) {
    text << "got " << got.dtype << to_string(got.shape) << ", wanted " << wanted.dtype << to_string(wanted.shape);
    return text.str();
  }
  const int kind = static_cast<int>(got.dtype) - static_cast<int>(DType::float16);
  const Number ulp = kind < 0 ? 0 : std::array{0x1p-10L, 0x1p-7L, 0x1p-23L, 0x1p-52L}[kind];
  const Number least_normal = kind < 0 ? 0 : std::array{0x1p-14L, 0x1p-126L, 0x1p-126L, 0x1p-1022L}[kind];
  // 16-bit results are worked out in float32, so they are never off by more than their own rounding.
  const double ulps = got.dtype == DType::float64 ? tolerance.float64_ulps : tolerance.ulps;
  const Number allowed = ulp * (size_of(got.dtype) == 2 ? std::min(ulps, 1.0) : ulps);
  const auto same = [&](Number a, Number b) {
    if (tolerance.any_sign) a = std::copysign(a, b);
    if (a == b || (std::isnan(a) && std::isnan(b))) return true;
    return std::isfinite(b) &&
           std::abs(a - b) <= allowed * std::max({std::abs(b), least_normal, Number{tolerance.scale}});
  };
  const auto [a, b] = std::ranges::mismatch(got.values, wanted.values, same);
  if (a != got.values.end()) text << "element " << a - got.values.begin() << " is " << *a << ", not " << *b;
  return text.str();
}

}  // namespace tests
