// What the general ops promise beyond the table of cases.
#include <cmath>
#include <cstdlib>

#include "tests/support/checks.hpp"

namespace tests {
namespace {

using nd::NDArray;

TEST_CASE("a long float32 sum stays within 1e-5 of the sum of magnitudes", "[big]") {
  on_each_backend([] {
    constexpr std::int64_t kCount = 1 << 25;
    const NDArray tenths = nd::full({.shape = {kCount}, .value = 0.1, .dtype = DType::float32});
    const auto error = [](const NDArray& sums, double count) {
      return nd::reduce_max(nd::abs(sums / (count * 0.1F) - 1)).item<double>();
    };
    CHECK(error(nd::reduce_sum(tenths), kCount) < 1e-5);
    CHECK(error(nd::reduce_sum(tenths.reshape({-1, 64}), {.axes = 0}), kCount / 64.0) < 1e-5);
    const NDArray first = NDArray::scalar(0).broadcast_to({kCount / 8});
    CHECK(error(nd::scatter_add(nd::zeros({.shape = {1}}), first, 0.1), kCount / 8.0) < 1e-5);
  });
}

TEST_CASE("reductions, scatter_add and bincount give the same bits every time", "[gpu][big]") {
  const nd::ContextScope scope(gpu());
  const nd::Context other = gpu().with_new_stream();
  const NDArray x = nd::random_normal({.shape = {40000, 100}, .seed = 1});
  const NDArray bins = nd::random_integers({.shape = {40000}, .seed = 2, .high = 50});
  const auto results = [&] {
    return nd::concat({nd::reduce_sum(x).reshape({1}), nd::reduce_variance(x, {.axes = 0}),
                       nd::reduce_logsumexp(x, {.axes = 0}),
                       nd::scatter_add(nd::zeros({.shape = {50, 100}}), bins, x).reshape({-1}),
                       nd::bincount(bins, {.length = 50})})
        .to_vector<float>();
  };
  const std::vector<float> first = results();
  for (int run = 0; run < 30; ++run) {
    nd::sort(x, {.axis = 0}, {.context = other});
    REQUIRE(results() == first);
  }
}

TEST_CASE("an index out of range touches no memory, and leaves the context usable") {
  on_each_backend([] {
    const bool deferred = nd::Context::current().device().is_cuda();
    const Fenced target(Tensor{DType::int64, {3}, {1, 2, 3}}, Layout::c);
    const NDArray &x = target.array(), indices = NDArray::from<std::int64_t>({3, -4, INT64_MIN, INT64_MAX});
    const std::function<NDArray()> calls[] = {[&] { return nd::put_along_axis(x, indices, indices, {}, {.out = {x}}); },
                                              [&] { return nd::scatter_add(x, indices, 5, {}, {.out = {x}}); },
                                              [&] { return nd::take(x, indices); }};
    for (const auto& call : calls) {
      if (deferred) {
        const NDArray later = call() + 1;
        const std::string message = message_of<nd::IndexError>([&] { ints(later); });
        CHECK(mentions(message, {"extent of 3"}));
        CHECK_FALSE(message.starts_with("ndops: assign"));
      } else {
        CHECK_THROWS_AS(call(), nd::IndexError);
      }
      if (deferred) x.assign(NDArray::from<std::int64_t>({1, 2, 3}));  // a bad op's output throws until then
      CHECK(ints(x + 0) == Ints{1, 2, 3});
      CHECK(target.fence_is_intact());
    }
  });
}

TEST_CASE("uniform floats and integers are the same on the CPU and the GPU", "[gpu]") {
  const nd::Call on_gpu{.context = gpu()}, on_cpu{.context = nd::Context::cpu()};
  for (const DType dtype : {DType::float16, DType::bfloat16, DType::float32, DType::float64}) {
    const nd::RandomUniformOptions options{.shape = {100000}, .seed = 9, .low = -0.3, .high = 7.7, .dtype = dtype};
    CHECK(nd::random_uniform(options, on_gpu).to_vector<double>() ==
          nd::random_uniform(options, on_cpu).to_vector<double>());
  }
  // At this size each of the GPU's threads draws several, and the last tile is not whole.
  const nd::RandomIntegersOptions options{.shape = {9000001}, .seed = 9, .low = INT64_MIN, .high = INT64_MAX / 3};
  CHECK(nd::reduce_all(nd::random_integers(options, on_gpu) == nd::random_integers(options, on_cpu)).item<bool>());
}

TEST_CASE("random arrays have the right moments, and a counter draws afresh") {
  on_each_backend([] {
    const nd::RandomNormalOptions options{.shape = {200000}, .seed = 5, .mean = 2, .stdev = 3};
    const NDArray counter = NDArray::scalar(0), x = nd::random_normal(counter, options);
    CHECK(std::abs(nd::reduce_mean(x).item<double>() - 2) < 0.03);
    CHECK(std::abs(nd::reduce_stdev(x).item<double>() - 3) < 0.03);
    CHECK(nd::reduce_all(x == nd::random_normal(options)).item<bool>());
    counter += 1;
    CHECK(nd::count_nonzero(x == nd::random_normal(counter, options)).item<int>() < 3);
  });
}

TEST_CASE("matmul keeps float32's precision unless TF32 is asked for") {
  on_each_backend([] {
    skip_without_blas();
    const NDArray a = nd::full({.shape = {256, 256}, .value = 1 + 0x1p-20, .dtype = DType::float32});
    CHECK(nd::reduce_all(nd::matmul(a, nd::eye({.rows = 256, .dtype = DType::float32})) == a).item<bool>());
  });
}

}  // namespace
}  // namespace tests
