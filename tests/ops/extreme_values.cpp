// Values at the ends of a float's range, and sums and products that regrouping could spoil.
#include <cmath>
#include <limits>
#include <random>

#include "tests/support/checks.hpp"

namespace tests {
namespace {

using Doubles = std::vector<double>;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

nd::NDArray array_of(const Doubles& values, DType dtype = DType::float64) {
  return nd::NDArray::from(values).astype(dtype);
}
Doubles doubles(const nd::NDArray& array) { return array.to_vector<double>(); }
bool is_near(const nd::NDArray& got, double wanted, double tolerance) {
  const auto value = got.item<double>();
  UNSCOPED_INFO("got " << nd::to_string(nd::Scalar(value)) << " for " << nd::to_string(nd::Scalar(wanted)));
  return std::abs(value - wanted) <= tolerance * std::abs(wanted);
}

/// A vector as it is, and as each of 40 columns, which take other kernels. The axis is 0 in both.
nd::Arrays as_vector_and_columns(const nd::NDArray& x) {
  return {x, nd::copy(x.expand_dims(1).broadcast_to({x.size(), 40}))};
}

TEST_CASE("a product stays 0 after a zero, however large the later factors", "[cpu]") {
  on_each_backend([] {
    Doubles factors(100001, 2);
    factors[0] = 0;
    for (const DType dtype : {DType::float16, DType::bfloat16, DType::float32, DType::float64}) {
      for (const nd::NDArray& x : as_vector_and_columns(array_of(factors, dtype))) {
        INFO(dtype << x.shape());
        CHECK(nd::count_nonzero(nd::cumprod(x, 0)).item<int>() == 0);
        CHECK(nd::count_nonzero(x.prod(0)).item<int>() == 0);
        CHECK(nd::count_nonzero(x.flip().prod(0)).item<int>() == 0);
        CHECK(nd::count_nonzero(nd::cumsumprod(nd::zeros_like(x), 1.1, {.axis = 0})).item<int>() == 0);
      }
    }
  });
}

TEST_CASE("a number that weights a recurrence is not rounded to 16 bits", "[cpu]") {
  on_each_backend([] {
    const double wanted = (1 - std::pow(0.999, 5000)) / 0.001;
    for (const DType dtype : {DType::float16, DType::bfloat16}) {
      for (const nd::NDArray& x : as_vector_and_columns(nd::ones(5000, dtype))) {
        INFO(dtype << x.shape());
        CHECK(is_near(nd::cumsumprod(x, 0.999, {.axis = 0, .reverse = true}).reshape({-1})[0], wanted, 0x1p-8));
        CHECK(nd::cumsumprod(x, nd::NDArray::scalar(0.999, DType::float32), {.axis = 0}).dtype() == DType::float32);
        nd::cumsumprod(x, 0.999, {.axis = 0}, {.out = {x}});
        CHECK(is_near(x.reshape({-1})[-1], wanted, 0x1p-8));
      }
    }
  });
}

TEST_CASE("a stretch of factors may leave the range that the running product keeps", "[cpu]") {
  on_each_backend([] {
    for (const auto& [dtype, huge] : {std::pair(DType::float32, 1e10), std::pair(DType::float64, 1e100)}) {
      for (const double factor : {huge, 1 / huge}) {
        Doubles factors(70000, 1), values(70000);
        std::fill_n(factors.begin() + 1, 3, 1 / factor);
        std::fill_n(factors.begin() + 66000, 5, factor);
        values[0] = 1;
        const nd::NDArray x = array_of(factors, dtype);
        INFO(dtype << " " << factor);
        CHECK(is_near(nd::cumprod(x)[-1], factor * factor, 1e-5));
        CHECK(is_near(nd::cumprod(as_vector_and_columns(x)[1], 0)[-1][7], factor * factor, 1e-5));
        CHECK(is_near(x.prod(), factor * factor, 1e-5));
        CHECK(is_near(nd::cumsumprod(array_of(values, dtype), x)[-1], factor * factor, 1e-5));
      }
    }
  });
}

TEST_CASE("a product that does leave the range gives infinity or 0, with its sign", "[cpu]") {
  on_each_backend([] {
    const auto last = [](double factor) {
      return nd::cumprod(nd::full({5001}, factor, DType::float32))[-1].item<float>();
    };
    CHECK(last(-3) == -INFINITY);
    CHECK((last(-0.3) == 0 && std::signbit(last(-0.3))));
    CHECK(doubles(nd::cumprod(array_of({0x1p-1000, 0x1p-74, 0x1p1000}))) == Doubles{0x1p-1000, 0x1p-1074, 0x1p-74});
    CHECK(array_of({1e-300, 1e-300, kInfinity, 1e-300, 1e-300, 1e-300}).prod().item<double>() == kInfinity);
    CHECK(std::isnan(array_of({0, kInfinity}).prod().item<double>()));
  });
}

TEST_CASE("a running sum of weights never steps down, and a zero never moves it", "[cpu]") {
  on_each_backend([] {
    std::mt19937 random(3);
    std::vector<float> weights(1 << 22);
    for (float& weight : weights) weight = random() % 10 == 0 ? std::generate_canonical<float, 24>(random) : 0;
    for (const DType dtype : {DType::float32, DType::bfloat16, DType::float16}) {
      const nd::NDArray flat = (nd::NDArray::from(weights) / 8).astype(dtype);
      for (const nd::NDArray& x : {flat, flat.reshape({-1, 16})}) {
        const nd::NDArray sums = nd::cumsum(x, 0), later = sums[nd::Range{1}], earlier = sums[nd::Range{0, -1}];
        INFO(dtype << x.shape());
        CHECK(nd::count_nonzero(later < earlier).item<int>() == 0);
        CHECK(nd::count_nonzero((later != earlier) & (x[nd::Range{1}] == 0)).item<int>() == 0);
      }
    }
  });
}

TEST_CASE("means, norms and deviations survive squares and sums that the dtype cannot hold", "[cpu]") {
  on_each_backend([] {
    const std::pair<DType, double> scales[] = {{DType::float32, 0x1p-100},  {DType::float32, 0x1p100},
                                               {DType::bfloat16, 0x1p-100}, {DType::bfloat16, 0x1p100},
                                               {DType::float64, 0x1p-1000}, {DType::float64, 0x1p1000},
                                               {DType::float64, 0x1p-451},  {DType::float64, 0x1p449}};
    for (const auto& [dtype, scale] : scales) {
      for (const std::int64_t pairs : {1, 64 * 64}) {
        const nd::NDArray x = nd::tile(array_of({3 * scale, 4 * scale}, dtype), {.repeats = {pairs}});
        INFO(dtype << " " << scale << " " << pairs);
        CHECK(is_near(nd::reduce_norm2(x), 5 * scale * std::sqrt(pairs), 1e-6));
        CHECK(is_near(nd::reduce_stdev(x), scale / 2, 1e-6));
      }
    }
    CHECK(is_near(nd::full({4000}, 2.5e38, DType::float32).mean(), 2.5e38, 1e-6));
    CHECK(is_near(nd::reduce_variance(array_of({0x1p500, 0x1.8p501})), 0x1p1000, 0));
    CHECK(nd::reduce_norm2(array_of({1, kInfinity})).item<double>() == kInfinity);
    CHECK(std::isnan(nd::reduce_norm2(array_of({1e300, NAN})).item<double>()));
  });
}

TEST_CASE("the logarithm of a probability near 1 keeps its digits", "[cpu]") {
  on_each_backend([] {
    for (const std::int64_t length : {2, 100, 5000}) {
      const nd::NDArray x = nd::zeros({3, length});
      x.slice(nd::all, 1).fill(30);
      const double wanted = static_cast<double>(length - 1) * std::exp(-30.0);
      INFO(length);
      CHECK(is_near(nd::log_softmax(x)[2][1], -wanted, 1e-4));
      CHECK(is_near(nd::log_softmax(nd::copy(x.transpose()), 0)[1][2], -wanted, 1e-4));
      CHECK(is_near(nd::reduce_logsumexp(x[0] - 30), wanted, 1e-4));
    }
    CHECK(doubles(nd::gelu(array_of({-kInfinity, kInfinity}, DType::float32))) == Doubles{0, kInfinity});
  });
}

TEST_CASE("evenly spaced numbers are exact where they can be") {
  on_each_backend([] {
    for (const double end : {1.0, 0.1, 3.3e200, 1.5e308}) {
      for (const std::int64_t half : {1, 3, 5, 49})
        CHECK(nd::linspace(-end, end, 2 * half + 1)[half].item<double>() == 0);
    }
    CHECK(doubles(nd::linspace(0, 49, 50)) == doubles(nd::arange(50)));
    CHECK(doubles(nd::linspace(-kInfinity, -kInfinity, 3)) == Doubles(3, -kInfinity));
    CHECK(doubles(nd::linspace(0, kInfinity, 3)) == Doubles{0, kInfinity, kInfinity});
    CHECK(doubles(nd::linspace(0, 0x1p-1073, 7)) ==
          Doubles{0, 0, 0x1p-1074, 0x1p-1074, 0x1p-1074, 0x1p-1073, 0x1p-1073});
    constexpr std::int64_t kLarge = (std::int64_t{1} << 60) + 1;
    CHECK(ints(nd::linspace({kLarge, kLarge + 4, 3, DType::int64})) == Ints{kLarge, kLarge + 2, kLarge + 4});
    CHECK(ints(nd::linspace({INT64_MAX, INT64_MIN, 3, DType::int64})) == Ints{INT64_MAX, -1, INT64_MIN});

    CHECK(nd::arange(1, 1.3, 0.1).size() == 3);
    CHECK(doubles(nd::arange(2.5, 7, kInfinity)) == Doubles{2.5});
    CHECK(nd::arange(2.5, 7, -kInfinity).size() == 0);
    CHECK(doubles(nd::arange(-1e308, 1.5e308, 1e308)) == Doubles{-1e308, 0, 1e308});
  });
}

TEST_CASE("sort puts -0 below +0 at every length", "[cpu]") {
  on_each_backend([] {
    std::mt19937 random(5);
    for (const DType dtype : {DType::float16, DType::float32, DType::float64}) {
      for (const auto& [rows, length] : {std::pair(1, 49), {1, 1000}, {300, 200}, {1, 3000}, {200, 2000}, {2, 70000}}) {
        Doubles zeros(static_cast<std::size_t>(rows) * length);
        for (double& zero : zeros) zero = random() % 2 == 0 ? 0.0 : -0.0;
        const nd::NDArray x = array_of(zeros, dtype).reshape({rows, length});
        for (const bool descending : {false, true}) {
          INFO(dtype << x.shape() << descending);
          const nd::NDArray signs = 1 / nd::sort(x, {.descending = descending});
          CHECK((signs == nd::sort(1 / x, {.descending = descending})).all().item<bool>());
        }
      }
    }
  });
}

}  // namespace
}  // namespace tests
