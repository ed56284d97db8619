#include "tests/support/data.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace tests {
namespace {

class Source {
 public:
  Source(DType dtype, std::int64_t size, std::uint64_t seed) : dtype_(dtype), size_(size), random_(seed) {}

  Number next(Data data) {
    const bool floating = is_floating(dtype_);
    switch (data) {
      case Data::rare_extremes: return below(size_ / 3 + 1) == 0 ? extreme() : spread();
      case Data::extremes: return extreme();
      case Data::few_distinct: return integer(below(5) - 2);
      case Data::narrow_range: return floating ? rounded(1 + below(3000) * epsilon(), dtype_) : integer(below(3000));
      case Data::summands: return floating ? integer(below(9) - 4) : spread();
      case Data::factors: return floating ? factor() : wrapped(random_() | 1, dtype_);
      case Data::weights: return below(50) == 0 ? 0 : below(2) * 2 - 1;
      case Data::gaps: return floating && below(sparseness_) == 0 ? NAN : integer(below(7));
      case Data::fractions: return below(256) / 256.0L;
      case Data::sparse:
        return below(sparseness_) == 0 ? (below(8) == 0 ? extreme() : spread()) : below(2) == 0 ? 0 : -0.0L;
      default: return spread();
    }
  }

  std::int64_t below(std::int64_t bound) { return static_cast<std::int64_t>(random_() % bound); }

 private:
  Number epsilon() const {
    return dtype_ == DType::float64 ? 0x1p-52L : dtype_ == DType::float32 ? 0x1p-23L : 0x1p-12L;
  }
  Number integer(std::int64_t value) const { return converted(value, DType::int64, dtype_); }

  Number spread() {
    if (!is_floating(dtype_)) return wrapped(dtype_ == DType::boolean ? random_() % 2 : random_(), dtype_);
    return rounded(static_cast<Number>(static_cast<std::int64_t>(random_())) * 0x1p-63L * (1 << below(10)), dtype_);
  }

  Number extreme() {
    const Number low = lowest(dtype_), high = highest(dtype_);
    if (!is_floating(dtype_)) return std::array{low, low + 1, 0.0L, 1.0L, high - 1, high}[below(6)];
    const std::array subnormals{0x1p-24L, 0x1p-133L, 0x1p-149L, 0x1p-1074L};
    const Number tiny = subnormals[static_cast<int>(dtype_) - static_cast<int>(DType::float16)];
    return std::copysign(std::array<Number, 5>{NAN, high, 0, tiny, 1}[below(5)], below(2) == 0 ? 1.0L : -1.0L);
  }

  /// So few are not 1 or -1 that no product of them overflows.
  Number factor() { return (below(size_ / 8 + 2) == 0 ? (below(2) == 0 ? 2 : 0.5L) : 1) * (below(2) * 2 - 1); }

  DType dtype_;
  std::int64_t size_;
  std::mt19937_64 random_;
  std::int64_t sparseness_ = std::array{1, 2, 2, 40, 50000}[below(5)];
};

std::vector<Number> random_offsets(std::int64_t rows, std::int64_t length, Source& source) {
  const std::int64_t style = source.below(3), step = style == 1 ? length / 7 + 1 : 1;
  std::vector<Number> offsets(rows + 1, length);
  for (std::int64_t row = 1; row < rows; ++row) {
    const std::int64_t cut = source.below(length + 1) / step * step;
    offsets[row] = style != 2 ? cut : row % 2 == 0 ? cut / 8 : length - cut / 8;
  }
  offsets[0] = 0;
  std::ranges::sort(offsets);
  return offsets;
}

}  // namespace

Tensor random_tensor(DType dtype, const Extents& shape, Data data, std::uint64_t seed, std::int64_t bound) {
  Tensor tensor = Tensor::zeros(dtype, shape);
  Source source(dtype, product(shape), seed);
  if (data == Data::indices || data == Data::bins) {
    const auto least = static_cast<std::int64_t>(data == Data::bins ? 0 : std::max<Number>(-bound, lowest(dtype)));
    const auto most = static_cast<std::int64_t>(std::min<Number>(bound - 1, highest(dtype)));
    for (Number& value : tensor.values) value = least + source.below(most - least + 1);
    return tensor;
  }
  if (data == Data::offsets) return {dtype, shape, random_offsets(product(shape) - 1, bound, source)};
  if (data == Data::counts) {
    const std::vector<Number> offsets = random_offsets(product(shape), bound, source);
    std::transform(offsets.begin() + 1, offsets.end(), offsets.begin(), tensor.values.begin(), std::minus());
    return tensor;
  }
  if (data == Data::boxes) {
    for (std::size_t i = 0; i < tensor.values.size(); ++i)
      tensor.values[i] = i % 4 < 2 ? 1 + source.below(bound) : tensor.values[i - 2] + source.below(14) - 1;
    return tensor;
  }
  if (data == Data::dominant) {
    return Tensor::generate(dtype, shape, [&](const Extents& at) {
      const Number noise = (source.below(513) - 256) / 256.0L / std::max(shape.back(), shape[at.size() - 2]);
      return rounded(at.back() == at[at.size() - 2] ? 3 * at.back() + 3 + noise : noise, dtype);
    });
  }
  const bool awkward = data == Data::awkward || data == Data::sorted;
  const Data kind = awkward ? static_cast<Data>(static_cast<int>(Data::spread) + source.below(5)) : data;
  for (Number& value : tensor.values) value = source.next(kind);
  for (auto row = tensor.values.begin(); data == Data::sorted && row != tensor.values.end(); row += shape.back()) {
    std::sort(row, row + shape.back(), precedes);
  }
  return tensor;
}

}  // namespace tests
