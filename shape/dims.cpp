#include <algorithm>
#include <ndops/dims.hpp>
#include <ostream>

#include "shape/fail.hpp"

namespace ndops {

Dims Dims::filled(int count, std::int64_t value) {
  Dims result;
  for (int i = 0; i < count; ++i) result.push_back(value);
  return result;
}

Dims Dims::with(int i, std::int64_t value) const {
  Dims result = *this;
  result[i] = value;
  return result;
}

Dims Dims::without(int i) const {
  Dims result = *this;
  std::copy(begin() + i + 1, end(), result.begin() + i);
  --result.size_;
  return result;
}

void Dims::throw_too_long() { fail<ShapeError>("an array can have at most {} axes, got more", kMaxRank); }

std::string to_string(const Dims& dims) {
  return text("[{}]", joined(dims, [](std::int64_t value) { return std::to_string(value); }));
}

std::ostream& operator<<(std::ostream& stream, const Dims& dims) { return stream << to_string(dims); }

}  // namespace ndops
