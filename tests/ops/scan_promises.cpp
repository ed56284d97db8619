// What scans and nonzero promise beyond the table of cases.
#include <cmath>
#include <random>

#include "tests/support/checks.hpp"
#include "tests/support/metered_memory.hpp"

namespace tests {
namespace {

nd::NDArray positive_floats(const nd::Shape& shape) {
  std::mt19937 random(5);
  std::vector<float> values(nd::ShapeInfo(shape).size());
  for (float& value : values) value = std::uniform_real_distribution<float>(0.1F, 1)(random);
  return nd::NDArray::from(shape, values);
}

TEST_CASE("a long float32 cumsum stays within 1e-5 of the sum of magnitudes", "[big]") {
  on_each_backend([] {
    for (const nd::Shape& shape : {nd::Shape{1 << 25, 1}, {1 << 20, 7}, {20000, 300}}) {
      const nd::NDArray x = positive_floats(shape);
      const std::vector<float> given = x.to_vector<float>(), got = nd::cumsum(x, {.axis = 0}).to_vector<float>();
      std::vector<double> exact(shape[1]);
      double worst = 0;
      for (std::size_t i = 0; i < given.size(); ++i) {
        const double sum = exact[i % exact.size()] += given[i];
        worst = std::max(worst, std::abs(got[i] - sum) / sum);
      }
      CHECK(worst < 1e-5);
    }
  });
}

TEST_CASE("float scans give the same bits 100 times, with another stream busy", "[gpu][big]") {
  const nd::ContextScope scope(gpu());
  const nd::Context other = gpu().with_new_stream();
  const nd::NDArray noise = positive_floats({1 << 22});
  for (const nd::Shape& shape : {nd::Shape{1 << 22, 1}, {1 << 15, 100}}) {
    const nd::NDArray x = positive_floats(shape);
    const nd::NDArray sums = nd::cumsum(x, {.axis = 0}), recurrence = nd::cumsumprod(x, x, {.axis = 0});
    const auto differences = [](const nd::NDArray& a, const nd::NDArray& b) {
      return nd::nonzero(a + b * -1).extent(0);
    };
    for (int run = 0; run < 100; ++run) {
      for (int i = 0; i <= run % 3; ++i) nd::sort(noise, {}, {.context = other});
      const nd::NDArray again = nd::cumsum(x, {.axis = 0}), recurrence_again = nd::cumsumprod(x, x, {.axis = 0});
      REQUIRE(differences(again, sums) == 0);
      REQUIRE(differences(recurrence_again, recurrence) == 0);
    }
  }
}

TEST_CASE("nonzero holds a bit of scratch for each element, and tile counts", "[gpu][big]") {
  const nd::NDArray x = nd::NDArray::empty({4096, 4096});
  x.fill(0, gpu());
  for (const nd::NDArray& view : {x, x.transpose(), x.flip(1)}) {
    const auto meter = std::make_shared<MeteredMemory>(gpu());
    CHECK(nd::nonzero(view, {}, {.context = gpu().with_memory(meter)}).shape() == nd::Shape{0, 2});
    CHECK(meter->peak <= static_cast<std::size_t>(x.size() / 8 + x.size() / 1024));
  }
}

TEST_CASE("int32 indices are refused where they could overflow") {
  const nd::NDArray huge = nd::NDArray::scalar(0.0F).broadcast_to({(1LL << 31) + 1});
  CHECK(
      mentions(message_of<nd::DTypeError>([&] { nd::nonzero(huge, {.index_dtype = DType::int32}); }), {"2147483649"}));
  CHECK_THROWS_AS(nd::argsort(huge, {.index_dtype = DType::int32}), nd::DTypeError);
  CHECK_THROWS_AS(nd::top_k(huge, {.k = 1, .index_dtype = DType::int32}), nd::DTypeError);
}

}  // namespace
}  // namespace tests
