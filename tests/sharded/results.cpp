// Each op against the plain op on the whole array.
#include "tests/sharded/support.hpp"

namespace tests {
namespace {

/// Calls `test` with awkward arrays of many dtypes and shapes, whole and split.
void for_each_array(const std::function<void(const NDArray&, const ShardedArray&)>& test) {
  std::int64_t seed = 0;
  for (const DType dtype : kSomeDTypes) {
    for (const nd::Shape& shape : {nd::Shape{2}, {300}, {9, 2, 2}}) {
      const NDArray whole = awkward(shape, dtype, ++seed);
      const ShardedArray x = shard(whole);
      CAPTURE(to_string(dtype), to_string(shape), x.offsets());
      test(whole, x);
    }
  }
}

void check_sorts(const NDArray& whole, const ShardedArray& x, std::int64_t axis = 0) {
  const NDArray values = integers(whole.shape(), 0, 1000).astype(DType::int16);
  for (const bool descending : {false, true}) {
    CAPTURE(descending);
    CHECK(identical(nd::sort(x, {axis, descending}), nd::sort(whole, {axis, descending})));
    const nd::ArgsortOptions options{axis, descending, descending ? DType::int32 : DType::int64};
    CHECK(identical(nd::argsort(x, options), nd::argsort(whole, options)));
  }
  const auto got = nd::sort_by_key(x, shard(values), {axis});
  const auto wanted = nd::sort_by_key(whole, values, {axis});
  CHECK(identical(got.keys, wanted.keys));
  CHECK(identical(got.values, wanted.values));
}

TEST_CASE("sorts") {
  // The number of threads decides whether runs are partitioned or sorted, and processes need not agree on it.
  for (const int threads : {1, 5, 1 + 4 * (world().rank() % 2)}) {
    nd::set_cpu_threads(threads);
    for (const DType dtype : {DType::int32, DType::float32, DType::float64}) {
      const NDArray ties = awkward({20'000}, dtype);
      check_sorts(ties, shard(ties));
    }
    const NDArray spread = integers({20'000}, INT64_MIN, INT64_MAX) >> integers({20'000}, 0, 64, 2);
    spread[nd::Range{.step = 5}].fill(INT64_MAX);
    spread[nd::Range{.step = 7}].fill(INT64_MIN);
    check_sorts(spread, shard(spread));
  }
  nd::set_cpu_threads(1);
  const NDArray many = nd::arange({.stop = 600'000, .dtype = DType::uint32}) * 2654435761U;
  CHECK(identical(nd::sort(shard(many, Split::uneven)), nd::sort(many)));  // runs of several tiles
  nd::set_cpu_threads(0);
  for_each_array([](const NDArray& whole, const ShardedArray& x) { check_sorts(whole, x); });
  const NDArray matrix = awkward({7, 5}, DType::float32).transpose();
  check_sorts(matrix, shard(matrix));
  check_sorts(matrix, shard(matrix), -1);
}

TEST_CASE("top_k, unique_counts and nonzero") {
  for_each_array([](const NDArray& whole, const ShardedArray& x) {
    for (const nd::TopKOptions& options : {nd::TopKOptions{.k = 2, .axis = 0},
                                           {.k = whole.extent(0) / 3, .axis = 0, .skip_nan = true},
                                           {whole.extent(0), 0, false, DType::int32}}) {
      const auto got = nd::top_k(x, options), wanted = nd::top_k(whole, options);
      CHECK(identical(got.values, wanted.values));
      CHECK(identical(got.indices, wanted.indices));
    }
    const auto got = nd::unique_counts(x);
    const auto wanted = nd::unique_counts(whole);
    CHECK(identical(got.values, wanted.values));
    CHECK(identical(got.counts, wanted.counts));
    CHECK(identical(nd::nonzero(x), nd::nonzero(whole)));
  });
}

TEST_CASE("quantiles") {
  const auto same = [](const NDArray& got, const NDArray& wanted) {
    return is_like(got, wanted, [&] { return nd::isclose(got, wanted, {0, 0, true}); });
  };
  int turn = 0;
  for_each_array([&](const NDArray& whole, const ShardedArray& x) {
    const nd::QuantileOptions options{
        .q = {0.0, 0.31, 0.5, 1.0}, .axis = 0, .interpolation = nd::Interpolation(++turn % 5), .skip_nan = true};
    CHECK(same(nd::quantile(x, options), nd::quantile(whole, options)));
    CHECK(same(nd::median(x, {0, false, turn % 2 == 0}), nd::median(whole, {0, false, turn % 2 == 0})));
  });
  const NDArray wide = nd::random_normal({.shape = {12, 600}, .seed = 1});
  CHECK(identical(nd::quantile(shard(wide), {.q = {0.77}, .axis = 0}), nd::quantile(wide, {.q = {0.77}, .axis = 0})));
}

/// Calls `check` with the name of an op, and a function that applies it to a plain array or a sharded one.
#define EACH(check, op, ...) check(#op, [&](const auto& x) { return nd::op(x, __VA_ARGS__); })

auto comparing(const NDArray& whole, const ShardedArray& x) {
  return [&](const char* op, const auto& f) {
    CAPTURE(op);
    CHECK(close(f(x), f(whole)));
  };
}

void check_reductions(const NDArray& whole, const ShardedArray& sharded, const nd::Axes& axes, bool skip_nan) {
  const auto check = comparing(whole, sharded);
  const nd::ReduceOptions plain{axes, skip_nan, skip_nan};
  CAPTURE(skip_nan);
  EACH(check, reduce_sum, {.axes = axes, .skip_nan = skip_nan});
  EACH(check, reduce_prod, {.axes = axes, .skip_nan = skip_nan});
  EACH(check, reduce_min, plain);
  EACH(check, reduce_max, plain);
  EACH(check, reduce_mean, plain);
  EACH(check, reduce_norm2, plain);
  EACH(check, reduce_logsumexp, plain);
  EACH(check, reduce_all, plain);
  EACH(check, reduce_any, plain);
  EACH(check, count_nonzero, plain);
  EACH(check, reduce_variance, {.axes = axes, .ddof = 1, .skip_nan = skip_nan});
  EACH(check, reduce_stdev, {.axes = axes, .skip_nan = skip_nan});
  EACH(check, argmax, {axes, true, skip_nan});
  EACH(check, argmin, {axes, false, skip_nan});
}

void check_scans(const NDArray& whole, const ShardedArray& sharded, bool exclusive, bool reverse) {
  const auto check = comparing(whole, sharded);
  CAPTURE(exclusive, reverse);
  EACH(check, cumsum, {0, exclusive, reverse});
  EACH(check, cumprod, {0, exclusive, reverse});
  EACH(check, cummin, {0, exclusive, reverse});
  EACH(check, cummax, {0, exclusive, reverse});
}

TEST_CASE("reductions and scans") {
  int turn = 0;
  for_each_array([&](const NDArray& whole, const ShardedArray& x) {
    ++turn;
    check_reductions(whole, x, whole.rank() > 1 ? nd::Axes{2, 0} : nd::Axes::all(), turn % 2 == 0);
    check_scans(whole, x, turn % 2 == 0, turn % 4 < 2);
  });
  for (const DType dtype : {DType::float16, DType::float32, DType::float64}) {
    // Long enough for several blocks. The factors' product stays in range.
    const NDArray signs = nd::where(integers({40'000, 2}, 0, 2) == 0, 1, -1);
    const NDArray whole = (signs * nd::where(integers({40'000, 1}, 0, 5000, 2) == 0, 1.5, 1)).astype(dtype);
    const ShardedArray x = shard(whole);
    check_reductions(whole, x, 0, false);
    check_scans(whole, x, dtype == DType::float32, dtype != DType::float16);
  }
  const NDArray gaps = nd::where(integers({50, 3}, 0, 4) == 0, NAN, integers({50, 3}, 1, 4, 2));
  const ShardedArray x = shard(gaps, Split::uneven);
  check_reductions(gaps, x, 0, true);
  const auto check = comparing(gaps, x);
  for (const DType dtype : {DType::boolean, DType::int8, DType::float32}) {
    EACH(check, reduce_sum, {.dtype = dtype, .skip_nan = true});
    EACH(check, reduce_prod, {.axes = 0, .dtype = dtype, .skip_nan = true});
    EACH(check, cumsum, {.axis = 0, .dtype = dtype});
    EACH(check, cumprod, {.axis = 1, .dtype = dtype});
  }
  const NDArray complex = nd::complex(integers({8}, 0, 9) / 2, integers({8}, 0, 9, 2) / 2);
  CHECK(identical(nd::reduce_sum(shard(complex)), complex.sum()));
  CHECK(identical(nd::reduce_mean(shard(complex)), complex.mean()));
}

TEST_CASE("a part's total may be out of range, or ill conditioned, where the result is not") {
  world();
  const NDArray factors = nd::concat({nd::full({30}, 1e-200), nd::full({30}, 1e200)});
  const NDArray sums = NDArray::from<float>({-3e38F, 0, 0, 0, 0, 0, 3e38F, 3e38F});
  const NDArray near = nd::sort(integers({999}, 0, 50)) / 8, far = near + 1e15;
  const NDArray huge = integers({99}, -9, 9) * 1e200;
  for (const Split split : {Split::even, Split::uneven}) {
    CHECK(close(nd::reduce_prod(shard(factors, split)), factors.prod()));
    CHECK(close(nd::cumprod(shard(factors, split)), nd::cumprod(factors)));
    CHECK(close(nd::cumsum(shard(sums, split)), nd::cumsum(sums)));
    CHECK(close(nd::reduce_variance(shard(far, split)), nd::reduce_variance(near)));
    CHECK(close(nd::reduce_norm2(shard(huge, split)), nd::reduce_norm2(huge)));
    CHECK(close(nd::reduce_stdev(shard(huge, split)), nd::reduce_stdev(huge)));
  }
}

TEST_CASE("float sums repeat") {
  world();
  const ShardedArray x = shard(nd::random_normal({.shape = {100'000}, .seed = 1}), Split::uneven);
  const NDArray sum = nd::reduce_sum(x), running = nd::gather(nd::cumsum(x));
  const NDArray each = nd::gather(ShardedArray(sum.reshape({1}), world()));
  CHECK(identical(each, sum.broadcast_to(each.shape())));
  CHECK(identical(nd::reduce_sum(x), sum));
  CHECK(identical(nd::cumsum(x), running));
}

TEST_CASE("cumsumprod") {
  for (const bool reverse : {false, true}) {
    for (const nd::Shape& shape : {nd::Shape{3, 2}, {20'000, 2}}) {
      const NDArray values = integers(shape, 1, 9).astype(DType::float32);
      const NDArray weights = integers({shape[0], 1}, 7, 10, 2).astype(DType::float32) / 8.5;
      weights[reverse ? -1 : 0].fill(NAN);
      const nd::CumsumprodOptions options{0, reverse};
      CHECK(close(nd::cumsumprod(shard(values), shard(weights), options),
                  nd::cumsumprod(values.astype(DType::float64), weights, options).astype(DType::float32)));
      CHECK(close(nd::cumsumprod(shard(values), 0.5, options), nd::cumsumprod(values, 0.5, options)));
    }
  }
}

TEST_CASE("cumsumprod does not round a number to bfloat16") {
  const NDArray sums = nd::gather(nd::cumsumprod(shard(nd::ones(5000, DType::bfloat16)), 0.999, {0}));
  CHECK(sums[-1].item<float>() == 992);
}

TEST_CASE("cumsumprod keeps the infinity that a weight brings in") {
  const NDArray values = integers({20'000, 2}, 1, 9).astype(DType::float64), weights = nd::full({20'000, 1}, 0.5);
  weights[5].fill(INFINITY);
  const NDArray wanted = nd::cumsumprod(values, weights, {0});
  REQUIRE((wanted[-1] == INFINITY).all().item<bool>());
  CHECK(close(nd::cumsumprod(shard(values, Split::all_on_last), shard(weights), {0}), wanted));
}

TEST_CASE("histogram and group_reduce") {
  int turn = 0;
  for_each_array([&](const NDArray& whole, const ShardedArray& x) {
    const nd::HistogramOptions bins{7, -3.0, 9.0};
    const NDArray weights = integers(whole.shape(), 0, 9).astype(whole.dtype());
    CHECK(identical(nd::histogram(x, bins), nd::histogram(whole, bins)));
    CHECK(close(nd::histogram(x, shard(weights), bins), nd::histogram(whole, weights, bins)));
    const NDArray ids = integers({whole.extent(0)}, -1, 40, ++turn).astype(DType::int8);
    const ShardedArray sharded_ids = shard(ids);
    for (int kind = 0; kind < 7; ++kind) {
      const nd::GroupReduceOptions options{41, nd::Aggregate(kind), true, turn % 3 == 0 ? 1 : 0, turn % 2 == 0};
      CAPTURE(kind, turn);
      CHECK(close(nd::group_reduce(x, sharded_ids, options), nd::group_reduce(whole, ids, options)));
    }
  });
}

TEST_CASE("arrays without elements") {
  world();
  for (const nd::Shape& shape : {nd::Shape{0}, {0, 3}, {5, 0}}) {
    const NDArray whole = nd::zeros(shape), ids = nd::zeros({shape[0]}, DType::int32);
    const ShardedArray x = shard(whole);
    CAPTURE(to_string(shape));
    check_sorts(whole, x);
    check_scans(whole, x, true, false);
    const auto check = comparing(whole, x);
    EACH(check, reduce_mean, {});
    EACH(check, reduce_prod, {.axes = 0});
    EACH(check, median, {.axis = 0});
    EACH(check, histogram, {2, 0.0, 1.0});
    EACH(check, nonzero, {});
    CHECK(identical(nd::unique_counts(x).counts, nd::unique_counts(whole).counts));
    CHECK(identical(nd::top_k(x, {0, 0}).indices, nd::top_k(whole, {0, 0}).indices));
    CHECK(close(nd::group_reduce(x, shard(ids), {2, nd::Aggregate::mean}),
                nd::group_reduce(whole, ids, {2, nd::Aggregate::mean})));
    CHECK(throws<nd::ShapeError>("reduce_max", [&] { std::ignore = nd::reduce_max(x); }));
    CHECK(throws<nd::ShapeError>("argmax", [&] { std::ignore = nd::argmax(x); }));
  }
}

}  // namespace
}  // namespace tests
