// The GPU's sorts of long rows, whose paths depend on the keys. The CPU's sort is the reference, bit for bit.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <random>

#include "ops/sort/cuda/sample_sort/sampling.hpp"
#include "ops/sort/cuda/sample_sort/tuning.hpp"
#include "ops/sort/tuning.hpp"
#include "tests/support/checks.hpp"

namespace tests {
namespace {

using nd::NDArray;
namespace sample_sort = ndops::detail::sorting::sample_sort;

template <class T>
using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

template <class T>
std::vector<T> generated(std::int64_t length, const std::function<T(std::uint64_t)>& from_random) {
  std::mt19937_64 random(length);
  std::vector<T> keys(length);
  for (T& key : keys) key = from_random(random());
  return keys;
}

template <class T>
T with_bits(std::uint64_t bits) {
  return std::bit_cast<T>(static_cast<Bits<T>>(bits));
}

template <class T>
bool same_bits(const NDArray& a, const NDArray& b) {
  const NDArray dense = a.contiguous();
  return a.shape() == b.shape() && std::memcmp(dense.read<T>().data(), b.read<T>().data(), a.size() * sizeof(T)) == 0;
}

template <class T>
void check_sorts(const NDArray& x, bool descending) {
  const nd::Call on_cpu{.context = nd::Context::cpu()};
  const nd::ContextScope scope(gpu());
  const nd::SortOptions options{.descending = descending};
  const NDArray sorted = nd::sort(x, options, on_cpu), positions = counting({x.size()}).reshape(x.shape());
  const auto [keys, order] = nd::sort_by_key(x, positions, options, on_cpu);

  CHECK(same_bits<T>(nd::sort(x, options), sorted));
  const auto pairs = nd::sort_by_key(x, positions, options);
  CHECK(same_bits<T>(pairs.keys, keys));
  CHECK(same_bits<std::int64_t>(pairs.values, order));
  const NDArray in_row = nd::remainder(order, x.shape()[x.rank() - 1]);
  CHECK(same_bits<std::int64_t>(nd::argsort(x, {.descending = descending}), in_row));

  const std::int64_t k = x.shape()[x.rank() - 1] * 3 / 4;
  const auto best = nd::top_k(x, {.k = k, .largest = descending, .index_dtype = DType::int32});
  CHECK(same_bits<T>(keys.slice(nd::ellipsis, nd::Range{0, k}), best.values));
  CHECK(same_bits<std::int64_t>(in_row.slice(nd::ellipsis, nd::Range{0, k}), best.indices.astype(DType::int64)));

  // In place, and out of alignment.
  const NDArray own = NDArray::empty({x.size() + 1}, x.dtype()).slice(nd::Range{1, x.size() + 1}).reshape(x.shape());
  own.assign(x);
  nd::sort(own, options, {.out = {own}});
  CHECK(same_bits<T>(own, sorted));
  own.assign(x);
  const NDArray values = positions.astype(DType::int32);
  nd::sort_by_key(own, values, options, {.out = {own, values}});
  CHECK(same_bits<T>(own, keys));
  CHECK(same_bits<std::int64_t>(values.astype(DType::int64), order));
}

template <class T>
void check_sorts(const std::string& name, const std::vector<T>& keys, bool descending) {
  INFO(name << ' ' << nd::dtype_of<T> << ", " << keys.size() << (descending ? " descending" : ""));
  check_sorts<T>(NDArray::from(keys), descending);
}

template <class T>
constexpr std::int64_t kSampledLength = sample_sort::min_sample_sort_length(sizeof(T), 1) + 12345;

template <class T>
void check_distributions() {
  constexpr std::uint64_t kSpread = 0x9E3779B97F4A7C15;
  const Bits<T> sign = Bits<T>{1} << (8 * sizeof(T) - 1), exponent = sizeof(T) == 8 ? 0x7FFULL << 52 : 0xFFU << 23;
  const std::pair<std::string, std::function<T(std::uint64_t)>> distributions[] = {
      {"any bits", with_bits<T>},
      {"few distinct", [](std::uint64_t r) { return with_bits<T>(r % 8 * kSpread); }},
      {"Zipf", [](std::uint64_t r) { return static_cast<T>(std::floor(std::exp2(r % 30000 / 1000.0))); }},
      {"tight clusters", [](std::uint64_t r) { return with_bits<T>((r >> 40) % 3001 * kSpread + r % 256); }},
      {"zeros and NaNs", [&](std::uint64_t r) { return with_bits<T>(r % 2 == 0 ? r | exponent : r & sign); }},
      {"extreme bits", [&](std::uint64_t r) { return with_bits<T>((r >> 8 & sign) + r % 7 - 3); }}};
  bool descending = std::is_integral_v<T>;
  for (const auto& [name, from_random] : distributions) {
    check_sorts(name, generated<T>(kSampledLength<T>, from_random), descending = !descending);
  }
}

TEST_CASE("the sample sort is right on any distribution of 64-bit keys", "[gpu][big][long_sorts]") {
  gpu();
  check_distributions<double>();
  check_distributions<std::int64_t>();
}

TEST_CASE("the sample sort is right on any distribution of 32-bit keys", "[gpu][big][long_sorts]") {
  gpu();
  check_distributions<float>();
}

TEST_CASE("each kernel of the sample sort", "[gpu][shared_memory][long_sorts]") {
  const nd::ContextScope scope(gpu());
  const auto clustered = [](std::uint64_t r) {
    return with_bits<std::int64_t>(r % 2 == 0 ? r : r >> 54 << 54 | r % 4);
  };
  const NDArray x = NDArray::from(generated<std::int64_t>(kSampledLength<std::int64_t>, clustered));
  const NDArray sorted = nd::sort(x, {}, {.context = nd::Context::cpu()});
  CHECK(same_bits<std::int64_t>(nd::sort(x), sorted));
  CHECK(same_bits<std::int64_t>(nd::take_along_axis(x, nd::argsort(x)), sorted));
}

TEST_CASE("the sample sort takes several rows in turn", "[gpu][big][long_sorts]") {
  gpu();
  const std::int64_t length = sample_sort::min_sample_sort_length(8, 2) + 1;
  const NDArray rows = NDArray::from({2, length + 2}, generated<double>(2 * (length + 2), with_bits<double>));
  check_sorts<double>(rows.slice(nd::all, nd::Range{1, length + 1}), false);
}

/// The sampled keys are all negative, and so are all but `hidden` of the others. Those then share the last bucket.
template <class T>
void check_misled(std::int64_t hidden) {
  const std::int64_t length = std::max(kSampledLength<T>, hidden * 9 / 8);
  std::vector<T> keys = generated<T>(length, [&](std::uint64_t r) {
    const auto magnitude = static_cast<T>((r >> 34) + 1);
    return static_cast<std::int64_t>(r % length) < hidden ? magnitude : -magnitude;
  });
  const unsigned samples = sample_sort::buckets_for<sizeof(T)>(length) * sample_sort::kSamplesPerBucket;
  const sample_sort::Strata strata(samples, static_cast<unsigned>(length), 0);
  for (unsigned i = 0; i < samples; ++i) keys[strata.place(i)] = -std::abs(keys[strata.place(i)]);
  check_sorts("misleading", keys, false);
}

TEST_CASE("a row that misleads the sample is sorted all the same", "[gpu][big][long_sorts]") {
  gpu();
  // Some of the bucket's sub-buckets overflow, and then the bucket itself does.
  for (const std::int64_t hidden : {3'500'000, 6'000'000}) {
    check_misled<float>(hidden);
    check_misled<double>(hidden);
  }
}

template <class T>
void check_ranges(std::int64_t length) {
  bool descending = false;
  // Each pair takes one number of passes and then the next, as the range comes to cross too many digits.
  for (int bits = 8; bits < 8 * int{sizeof(T)} && bits <= 40; bits += 8) {
    for (const std::int64_t low : {-(std::int64_t{3} << (bits - 8)), std::int64_t{-77}}) {
      const auto in_range = [&](std::uint64_t r) {
        return static_cast<T>(low + static_cast<std::int64_t>(r >> (64 - bits)));
      };
      check_sorts(std::to_string(bits) + " bits from " + std::to_string(low), generated<T>(length, in_range),
                  descending);
    }
    descending = !descending;
  }
  std::vector<T> keys = generated<T>(length, [](std::uint64_t r) { return static_cast<T>(r % 100); });
  keys[length / 3 + 1] = std::numeric_limits<T>::max();
  check_sorts("an outlier", keys, false);
}

TEST_CASE("integers in a narrow range, which take fewer passes, are sorted", "[gpu][big][long_sorts]") {
  gpu();
  check_ranges<std::int16_t>(50001);
  check_ranges<std::int32_t>(50001);
  check_ranges<std::int64_t>(50001);
  check_ranges<std::int64_t>(kSampledLength<std::int64_t>);
}

template <class T>
void check_nearly_in_order() {
  const std::int64_t length = ndops::detail::sorting::kMinOrderCheckSize + 77;
  std::vector<T> keys = generated<T>(length, [](std::uint64_t r) { return static_cast<T>(r % 9999); });
  std::ranges::sort(keys);
  check_sorts("ascending", keys, false);
  check_sorts("descending", std::vector(keys.rbegin(), keys.rend()), true);
  // One inversion: among the first keys, within a warp's load, between its loads, between tiles, and at the end.
  for (const std::int64_t at : Ints{5, 40001, 40000, 1 << 15, length - 1}) {
    const T original = std::exchange(keys[at], T{-1});
    check_sorts("an inversion", keys, false);
    keys[at] = original;
  }
  keys[100] = -keys[0];
  check_sorts("in order if the zeros tie", keys, false);
}

TEST_CASE("rows that are in order, or nearly, are sorted", "[gpu][big][long_sorts]") {
  gpu();
  check_nearly_in_order<float>();
  check_nearly_in_order<std::int64_t>();
  const NDArray rows = nd::minimum(nd::remainder(counting({50, 50001}), 50001), 30000).astype(DType::int16);
  check_sorts<std::int16_t>(rows, false);
  rows.slice(49, 7).fill(0);
  check_sorts<std::int16_t>(rows, false);
}

}  // namespace
}  // namespace tests
