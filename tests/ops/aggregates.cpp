#include "tests/ops/aggregates.hpp"

#include <numeric>

namespace tests {

using enum nd::Aggregate;

DType aggregate_dtype(nd::Aggregate kind, DType x) {
  if (kind == min || kind == max) return x;
  return kind > max ? floating(x) : widened(x);
}

Number aggregate(nd::Aggregate kind, Numbers x, DType dtype, const Settings& settings) {
  const auto is_nan = [](Number value) { return std::isnan(value); };
  const bool skips = settings.flag("skip_nan") && is_floating(dtype);
  if (skips) std::erase_if(x, is_nan);
  if (std::ranges::any_of(x, is_nan)) return NAN;
  if (kind == min) return !x.empty() ? std::ranges::min(x) : skips ? NAN : highest(dtype);
  if (kind == max) return !x.empty() ? std::ranges::max(x) : skips ? NAN : lowest(dtype);
  if (!is_floating(dtype)) {
    std::uint64_t bits = kind == sum ? 0 : 1;
    for (const Number value : x) bits = kind == sum ? bits + low_bits(value) : bits * low_bits(value);
    return wrapped(bits, dtype);
  }
  for (Number& value : x) value = rounded(value, DType::float64);
  if (kind == prod) return rounded(std::reduce(x.begin(), x.end(), Number{1}, std::multiplies()), dtype);
  const Number total = std::reduce(x.begin(), x.end()), count = x.size();
  if (kind == sum || kind == mean || x.empty()) return rounded(kind == sum ? total : total / count, dtype);
  Number centre = 0, squares = 0;
  for (const Number value : x) centre += value - x[0];
  for (const Number value : x) squares += std::pow(value - x[0] - centre / count, 2);
  const Number spread = squares / std::max<Number>(count - settings.number("correction"), 0);
  return rounded(kind == variance ? spread : std::sqrt(spread), dtype);
}

Tensor aggregate_slices(const Tensor& x, const std::vector<Extents>& lists, const Settings& settings) {
  const nd::Aggregate kind = settings.choice("reduction", sum);
  Tensor result{aggregate_dtype(kind, x.dtype), x.shape, {}};
  result.shape[0] = std::ssize(lists);
  const std::int64_t width = product({x.shape.begin() + 1, x.shape.end()});
  for (const Extents& list : lists) {
    for (std::int64_t column = 0; column < width; ++column) {
      Numbers values;
      for (const std::int64_t slice : list) values.push_back(x.values[slice * width + column]);
      result.values.push_back(aggregate(kind, values, result.dtype, settings));
    }
  }
  return result;
}

std::vector<Extents> rows_at(const Tensor& offsets) {
  std::vector<Extents> rows;
  for (std::size_t i = 1; i < offsets.values.size(); ++i) {
    rows.emplace_back(low_bits(offsets.values[i] - offsets.values[i - 1]));
    std::iota(rows.back().begin(), rows.back().end(), low_bits(offsets.values[i - 1]));
  }
  return rows;
}

Samples for_each_aggregate(const Sample& sample, nd::Aggregate last) {
  constexpr Data kData[] = {Data::summands, Data::factors,      Data::awkward, Data::awkward,
                            Data::gaps,     Data::narrow_range, Data::gaps};
  const bool skips = Settings(sample.attributes).flag("skip_nan");
  Samples samples(static_cast<std::size_t>(last) + 1, sample);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    samples[i].attributes.push_back({"reduction", static_cast<nd::Aggregate>(i)});
    samples[i].data.insert(samples[i].data.begin(), skips ? Data::gaps : kData[i]);
  }
  return samples;
}

}  // namespace tests
