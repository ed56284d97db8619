// The GPU's paths for quantiles, ranks, rolling reductions and sampling, on both sides of their thresholds. The CPU,
// which shares none of those paths, checks them at sizes that are too large for the naive references.
#include "ops/pick/tuning.hpp"
#include "ops/sort/cuda/quantiles_tuning.hpp"
#include "ops/sort/sampling.hpp"
#include "ops/statistic/tuning.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/metered_memory.hpp"

namespace tests {
namespace {

using nd::NDArray;
using namespace nd::detail::selecting;

constexpr DType kWidths[] = {DType::int8, DType::bfloat16, DType::float32, DType::uint32, DType::float64, DType::int64};
constexpr Data kKinds[] = {Data::spread, Data::rare_extremes, Data::extremes, Data::few_distinct, Data::gaps};

/// Elements that are drawn from a few thousand of one kind.
NDArray drawn(DType dtype, const nd::Shape& shape, Data data) {
  constexpr std::int64_t kCount = 20000;
  const NDArray kinds = to_array(random_tensor(dtype, {kCount}, data, 1));
  return nd::take(kinds, nd::random_integers({.shape = shape, .seed = 2, .low = 0, .high = kCount}));
}

NDArray on_cpu(const std::string& op, const nd::Arrays& inputs, const nd::Attributes& attributes) {
  const nd::ContextScope scope(nd::Context::cpu());
  return nd::execute(op, inputs, attributes)[0];
}

void check_as_on_cpu(const std::string& op, const nd::Arrays& inputs, const nd::Attributes& attributes) {
  INFO(op << " of " << inputs[0].dtype() << " " << inputs[0].shape());
  const NDArray got = nd::execute(op, inputs, attributes)[0], wanted = on_cpu(op, inputs, attributes);
  REQUIRE(got.shape() == wanted.shape());
  CHECK(nd::where(got != got, wanted == wanted, got != wanted).sum().item<std::int64_t>() == 0);
}

/// These two show both neighbours, with no rounding.
void check_quantiles(const NDArray& x, std::int64_t axis, const std::vector<double>& q) {
  for (const bool skip_nan : {false, true}) {
    for (const char* how : {"lower", "higher"}) {
      INFO(q.size() << " quantiles, " << how << ", skip_nan = " << skip_nan);
      check_as_on_cpu("quantile", {x}, {{"q", q}, {"axis", axis}, {"interpolation", how}, {"skip_nan", skip_nan}});
    }
  }
}

TEST_CASE("quantiles of short rows", "[gpu][statistic]") {
  const nd::ContextScope scope(gpu());
  for (const std::int64_t length : {kMinSortedByThread - 1, kMinSortedByThread, 16, 17, 32, 33}) {
    for (const DType dtype : kWidths) {
      for (const Data data : kKinds) {
        check_quantiles(drawn(dtype, {length, 131}, data), 0, {0.3, 1});
        check_quantiles(drawn(dtype, {131, length}, data), 1, {0.5, 0, 0.9, 1});
      }
    }
    for (const std::int64_t inner : {1, 70})
      check_as_on_cpu("median", {drawn(DType::float32, {3, length, inner}, Data::summands)}, {{"axis", 1}});
  }
}

TEST_CASE("quantiles of long rows", "[gpu][statistic][big]") {
  const nd::ContextScope scope(gpu());
  for (const DType dtype : kWidths) {
    for (const Data data : kKinds) {
      check_quantiles(drawn(dtype, {3, 300001}, data), 1, {0.5});
      check_quantiles(drawn(dtype, {700001}, data), 0, {0, 0.001, 0.3, 1});
    }
    check_quantiles(nd::sort(drawn(dtype, {300001, 2}, Data::spread), {0}), 0, {0.75});
  }
  // Each of these lengths takes a sort from some number of quantiles.
  for (const std::int64_t length : {kMinBracketedLength - 1, kMinBracketedLength, 70001, 1500001}) {
    const NDArray x = nd::random_normal({.shape = {length}, .seed = 1});
    for (const int count : {1, 3, kMaxQuantiles, kMaxQuantiles + 1}) {
      std::vector<double> q{0.5};
      while (std::ssize(q) < count) q.push_back(q.back() / 2);
      check_quantiles(x, 0, q);
    }
  }
  for (const int count : {kMaxQuantilesIfCounted, kMaxQuantilesIfCounted + 1})
    check_quantiles(drawn(DType::float16, {1500001}, Data::spread), 0, std::vector(count, 0.9));
  check_as_on_cpu("median", {drawn(DType::int32, {150, 70000}, Data::spread)}, {});
}

TEST_CASE("quantiles of long rows with few numbers, or none", "[gpu][statistic][shared_memory]") {
  const nd::ContextScope scope(gpu());
  const NDArray x = nd::random_normal({.shape = {4, 150001}, .seed = 1});
  const NDArray floors = NDArray::from<float>({-9, 0, 4, 9}).expand_dims(1);
  check_quantiles(nd::where(x > floors, x, NAN), 1, {0.25, 1});
}

TEST_CASE("quantiles are right when their sample misleads them", "[gpu][statistic][shared_memory]") {
  const nd::ContextScope scope(gpu());
  constexpr int kLength = 200001;
  std::vector<std::int64_t> places(kMaxBracketSample);
  for (int draw = 0; std::int64_t& place : places) place = drawn_position(0, draw++, kLength);
  const NDArray sampled = NDArray::from(places);
  for (const DType dtype : {DType::float32, DType::int64}) {
    const NDArray x = nd::cast(nd::random_integers({.shape = {kLength}, .seed = 3, .high = 100000}), {dtype});
    // The bracket lies above the median, or below it, or holds more than its list can.
    for (const NDArray& sample : {sampled + 100000, -sampled, (sampled % 2 * 2 - 1) * (sampled + 100000)})
      check_quantiles(nd::put_along_axis(x, sampled, nd::cast(sample, {dtype})), 0, {0.5});
  }
}

TEST_CASE("the median of a long row takes a fraction of its memory, whatever its ties", "[gpu][statistic]") {
  const nd::ContextScope scope(gpu());
  const NDArray x = nd::ones(1 << 22);
  const auto memory = std::make_shared<MeteredMemory>(nd::Context::current());
  const nd::ContextScope metered(nd::Context::current().with_memory(memory));
  CHECK(nd::median(x).item<float>() == 1);
  CHECK(memory->peak < 1 << 21);
}

TEST_CASE("ranks of rows that fit a block", "[gpu][statistic]") {
  const nd::ContextScope scope(gpu());
  for (const std::int64_t length : {kMinRankedLength - 1, kMinRankedLength, 992, 993, 1024, 1025, 5000, 8192, 8193}) {
    for (const DType dtype : {DType::int8, DType::bfloat16, DType::float32, DType::uint32}) {
      for (const Data data : kKinds) check_as_on_cpu("rankdata", {drawn(dtype, {3, length}, data)}, {});
    }
    for (const char* ties : {"min", "max"})
      check_as_on_cpu("rankdata", {drawn(DType::float32, {length, 3}, Data::extremes)}, {{"axis", 0}, {"ties", ties}});
  }
  for (const std::int64_t length : {32768, 32769})
    check_as_on_cpu("rankdata", {drawn(DType::float32, {70, length}, Data::rare_extremes)}, {});
}

/// Its sums and products are exact in any order.
void check_rolling(const nd::Shape& shape, std::int64_t window) {
  const auto check = [&](const NDArray& x, const char* reduction, bool skip_nan = false) {
    INFO(reduction << " of " << window << ", skip_nan = " << skip_nan);
    check_as_on_cpu("rolling", {x},
                    {{"window", window}, {"axis", 1}, {"reduction", reduction}, {"skip_nan", skip_nan}});
  };
  const NDArray normal = nd::random_normal({.shape = shape, .seed = 1}), whole = nd::floor(normal * 100);
  const NDArray gappy = nd::where(normal > 3.5, NAN, whole);
  for (const char* reduction : {"sum", "mean", "min", "max"}) {
    for (const bool skip_nan : {false, true}) check(gappy, reduction, skip_nan);
  }
  for (const DType dtype : kWidths) check(drawn(dtype, shape, Data::spread), "max");
  check(nd::cast(whole, {DType::int16}), "sum");
  check(nd::cast(whole, {DType::int32}) * 2 + 1, "prod");
  check(nd::where(normal > 3, 2.0F, nd::where(normal < -1, -1.0F, nd::ones(shape))), "prod");
}

TEST_CASE("rolling reductions at each size of tile", "[gpu][statistic]") {
  const nd::ContextScope scope(gpu());
  using namespace nd::detail::statistic;
  // The first is too flat to fill tiles.
  for (const std::int64_t rows : {20, 140}) check_rolling({1, rows, 2500}, 5);
  for (const int chunk : {tile_chunk(8), tile_chunk(16)}) {
    const int in_smallest = kMinTileThreads * chunk / kWindowsPerTile, in_largest = 1024 * chunk;
    for (const std::int64_t most :
         {1, chunk, 2 * chunk, 77, in_smallest, in_largest / 16, in_largest / 2, in_largest}) {
      for (const std::int64_t window : {most, most + 1}) {
        check_rolling({2, window + 20011}, window);
        check_rolling({9, window}, window);
        check_rolling({30000 / window, window + 2}, window);
        if (most >= in_largest / 2) continue;
        for (const std::int64_t columns : {3, 21}) check_rolling({2, window + 1003, columns}, window);
      }
    }
  }
}

// Widening changes no weight, and long rows of the two widths take different paths.
TEST_CASE("16-bit logits draw the tokens that they would as float32", "[gpu][statistic]") {
  const nd::ContextScope scope(gpu());
  using namespace nd::detail::picking;
  const NDArray draws = nd::linspace({.start = 0, .stop = 0.9999, .count = 12});
  for (const std::int64_t length :
       {kMinCountedLength - 1, kMinCountedLength, kMinListedLength - 1, kMinListedLength, 50257}) {
    const NDArray normal = nd::random_normal({.shape = {draws.size(), length}, .seed = 1});
    for (const DType dtype : {DType::float16, DType::bfloat16}) {
      const float huge = dtype == DType::float16 ? 1e4F : 1e30F;
      for (const NDArray& wide :
           {normal * 3, nd::floor(normal), normal * 0, normal * 1e-7F, nd::where(normal > 3, normal, -INFINITY),
            nd::where(normal > 0, normal, -huge), normal * huge, normal - huge}) {
        const NDArray logits = nd::cast(wide, {dtype}), widened = nd::cast(logits, {DType::float32});
        for (const nd::SampleOptions& options :
             {nd::SampleOptions{.top_p = 0.9}, {}, {.temperature = huge, .top_p = 0.99}}) {
          INFO(dtype << ", length " << length << ", temperature " << options.temperature << ": " << logits[0]);
          CHECK(ints(nd::sample(logits, draws, options)) == ints(nd::sample(widened, draws, options)));
        }
      }
    }
  }
}

TEST_CASE("a top_k that drops only impossible tokens changes no draw", "[gpu][statistic]") {
  const nd::ContextScope scope(gpu());
  const NDArray draws = nd::linspace({.start = 0, .stop = 0.9999, .count = 50});
  for (const std::int64_t k : {1, 50, 129, 40000}) {
    const NDArray normal = nd::random_normal({.shape = {draws.size(), 2 * k}, .seed = 1});
    const NDArray masked = nd::where(counting({2 * k}) % 2 == 1, nd::floor(normal * 8) / 4, -INFINITY);
    for (const DType dtype : {DType::bfloat16, DType::float32, DType::float64}) {
      const NDArray logits = nd::cast(masked, {dtype});
      INFO(dtype << ", k = " << k);
      CHECK(ints(nd::sample(logits, draws, {.top_k = k, .top_p = 0.8})) ==
            ints(nd::sample(logits, draws, {.top_p = 0.8})));
    }
  }
}

TEST_CASE("a long row of logits with nothing to draw is reported", "[gpu][statistic]") {
  const nd::ContextScope scope(gpu());
  for (const DType dtype : {DType::float16, DType::bfloat16, DType::float32}) {
    for (const auto& [most, one] : {std::pair{0.0F, NAN}, {0.0F, -NAN}, {0.0F, INFINITY}, {-INFINITY, -INFINITY}}) {
      std::vector<float> row(50001, most);
      row[40001] = one;
      const NDArray logits = nd::cast(NDArray::from(row), {dtype});
      CHECK_THROWS_AS(nd::sample(logits, 0.5).item<std::int64_t>(), nd::IndexError);
    }
  }
}

}  // namespace
}  // namespace tests
