#include <algorithm>
#include <ndops/axes.hpp>
#include <ostream>

#include "shape/fail.hpp"

namespace ndops {

using namespace detail;

Dims::Dims(const std::vector<std::int64_t>& values) : Dims(std::span(values)) {}

Dims::Dims(std::span<const std::int64_t> values) {
  for (const std::int64_t value : values) push_back(value);
}

Dims Dims::filled(int count, std::int64_t value) {
  Dims result;
  for (int i = 0; i < count; ++i) result.push_back(value);
  return result;
}

Dims Dims::with(std::int64_t axis, std::int64_t value) const {
  Dims result = *this;
  result[axis] = value;
  return result;
}

Dims Dims::without(std::int64_t axis) const {
  const std::int64_t removed = checked(axis);
  Dims result = *this;
  std::copy(begin() + removed + 1, end(), result.begin() + removed);
  --result.size_;
  return result;
}

std::int64_t Dims::from_end(std::int64_t axis) const { return resolve_axis(axis, size_); }

void detail::throw_huge_position(std::uint64_t position) {
  fail<IndexError>("a position must be below 2^63, got {}; a negative one needs a signed type", position);
}

void Dims::throw_too_long() { fail<ShapeError>("an array can have at most {} axes, got more", kMaxRank); }

std::string to_string(const Dims& dims) { return text("[{}]", joined(dims)); }

std::ostream& operator<<(std::ostream& stream, const Dims& dims) { return stream << to_string(dims); }

}  // namespace ndops
