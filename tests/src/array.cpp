#include <cmath>
#include <thread>

#include "tests/support/checks.hpp"

namespace tests {
namespace {

using nd::NDArray;
using nd::Range;

static_assert(!std::is_assignable_v<NDArray, NDArray>, "x.slice(...) = y would write nothing");
static_assert(!std::is_convertible_v<int, NDArray> && !std::is_convertible_v<double, NDArray>);

TEST_CASE("arrays are made from values, vectors and spans") {
  const std::vector<float> values{1, 2, 3, 4};
  CHECK(NDArray::from({2, 2}, values).read<float>()(1, 0) == 3);
  CHECK(NDArray::from({4}, std::span(values)).to_vector<float>() == values);
  CHECK(NDArray::from<nd::bfloat16>({1.5, 2}).dtype() == DType::bfloat16);
  CHECK(ints(NDArray::from(std::vector<bool>{true, false})) == Ints{1, 0});
  CHECK(NDArray::scalar(UINT64_MAX).item<std::uint64_t>() == UINT64_MAX);
  CHECK(NDArray::empty({2, 3}, DType::int8, nd::Order::F).strides() == nd::Dims{1, 2});
}

TEST_CASE("bad shapes and accesses are refused") {
  CHECK(mentions(message_of<nd::ShapeError>([] { NDArray::from<int>({2, 2}, {1, 2, 3}); }), {"[2, 2]", "4", "3"}));
  CHECK(mentions(message_of<nd::ShapeError>([] { NDArray::empty({2, -1}); }), {"[2, -1]"}));
  CHECK(mentions(message_of<nd::ShapeError>([] { NDArray::empty({1LL << 32, 1LL << 32}); }), {"overflow"}));
  CHECK(mentions(message_of<nd::ShapeError>([] { NDArray::empty({1LL << 62}, DType::float64); }), {"overflow"}));
  const NDArray x = counting({2, 3});
  CHECK(mentions(message_of<nd::DTypeError>([&] { x.read<float>(); }), {"int64", "float32"}));
  CHECK_THROWS_AS(x.read<std::int64_t>()(2, 0), nd::IndexError);
  CHECK_THROWS_AS(x.read<std::int64_t>()(0), nd::Error);
  CHECK_THROWS_AS(x.item<int>(), nd::ShapeError);
  CHECK_THROWS_AS(x[2], nd::IndexError);
  CHECK_THROWS_AS(x.slice(0, 0, 0), nd::IndexError);
  const auto turned = x.transpose().read<std::int64_t>();
  CHECK_THROWS_AS(turned.span(), nd::ShapeError);
}

TEST_CASE("slices read as NumPy's do") {
  const NDArray x = counting({2, 3, 4});
  CHECK(ints(x.slice(1, Range{1, 3}, -1)) == Ints{19, 23});
  CHECK(ints(x.slice(nd::ellipsis, 0)) == Ints{0, 4, 8, 12, 16, 20});
  CHECK(ints(x[0][0][Range{.step = -2}]) == Ints{3, 1});
  CHECK(x.slice(nd::all, nd::new_axis, Range{.stop = -1}).shape() == nd::Shape{2, 1, 2, 4});
  CHECK(x.reshape({6, -1}).shares_buffer_with(x));
  CHECK_FALSE(x.transpose().reshape({-1}).shares_buffer_with(x));
}

TEST_CASE("assignment writes a slice, even from an overlapping one") {
  on_each_backend([] {
    const NDArray x = counting({2, 4});
    x.slice(nd::all, Range{1, 3}).assign(NDArray::from<float>({-1.5, -2.5}));
    CHECK(ints(x) == Ints{0, -1, -2, 3, 4, -1, -2, 7});
    x[1][Range{1, 4}].assign(x[1][Range{0, 3}]);
    x[0].assign(x[0].flip());
    CHECK(ints(x) == Ints{3, -2, -1, 0, 4, 4, -1, -2});
  });
}

TEST_CASE("operators broadcast, and a number does not widen an array") {
  on_each_backend([] {
    const NDArray bytes = NDArray::from<std::int8_t>({100, -3});
    CHECK((bytes * 2 + 1).to_vector<std::int8_t>() == std::vector<std::int8_t>{-55, -5});
    CHECK((2 * bytes).dtype() == DType::int8);
    CHECK((bytes + 0.5).dtype() == DType::float64);
    CHECK((NDArray::from<nd::float16>({1}) * 0.5).dtype() == DType::float16);
    CHECK((NDArray::from<bool>({true}) + 1).dtype() == DType::int64);
    CHECK(ints(counting({2, 1}) * counting({3})) == Ints{0, 0, 0, 0, 1, 2});
    CHECK(mentions(message_of<nd::ArgumentError>([&] { bytes + 300; }), {"add", "'b'", "int8", "300"}));
    CHECK_THROWS_AS(bytes += 0.5, nd::DTypeError);
  });
}

TEST_CASE("each operator is its op") {
  on_each_backend([] {
    const NDArray x = NDArray::from<int>({-7, 2, 6});
    CHECK(ints(1 - x) == Ints{8, -1, -5});
    CHECK((x / 4).to_vector<double>() == std::vector{-1.75, 0.5, 1.5});
    CHECK(ints(-x % 4) == Ints{3, 2, 2});
    CHECK(ints((x & 3) | (1 << (x ^ 2) >> 1)) == Ints{1, 2, 10});
    CHECK(ints(~x) == Ints{6, -3, -7});
    CHECK(ints(nd::stack({x == 2, 2 != x, x<2, x <= 2, 2> x, x >= 2, !x}).slice(nd::all, 1)) ==
          Ints{1, 0, 0, 1, 0, 1, 0});
    ((x -= 1) *= 3) %= 7;
    CHECK(ints(x) == Ints{4, 3, 1});
  });
}

TEST_CASE("an integer that does not fit an array compares exactly") {
  on_each_backend([] {
    const NDArray bytes = NDArray::from<std::uint8_t>({0, 44, 255}), large = NDArray::from<std::int64_t>({INT64_MAX});
    CHECK(ints(bytes == 300) == Ints{0, 0, 0});
    CHECK(ints(bytes > -1) == Ints{1, 1, 1});
    CHECK(ints((bytes > 0) < 256) == Ints{1, 1, 1});
    CHECK(ints(256 <= bytes) == Ints{0, 0, 0});
    CHECK(ints(large < std::uint64_t{1} << 63) == Ints{1});
    CHECK(ints(large == INT64_MAX - 1) == Ints{0});
    CHECK((bytes / 510)[2].item<double>() == 0.5);
    CHECK(nd::clip(bytes, 10, 50).to_vector<std::uint8_t>() == std::vector<std::uint8_t>{10, 44, 50});
    CHECK(nd::where(bytes, 1, 0.5).dtype() == DType::float64);
  });
}

TEST_CASE("dtypes promote by kind, and within one as the array API standard says") {
  using enum DType;
  const DType table[][3] = {{int8, uint8, int16},         {int32, uint32, int64},       {int16, uint8, int16},
                            {uint8, uint64, uint64},      {boolean, int8, int8},        {int64, float16, float16},
                            {float16, bfloat16, float32}, {bfloat16, float64, float64}, {boolean, boolean, boolean}};
  for (const auto& [a, b, wanted] : table) {
    CHECK(nd::promote(a, b) == wanted);
    CHECK(nd::promote(b, a) == wanted);
  }
  CHECK_THROWS_AS(nd::promote(uint64, int8), nd::DTypeError);
}

TEST_CASE("every 16-bit float survives a round trip, and midpoints round to even") {
  const auto check = []<class Half>(Half, DType dtype) {
    for (std::uint16_t bits = 0; bits < Half::kInfinityBits; ++bits) {
      const double value = Half::from_bits(bits), next = Half::from_bits(bits + 1);
      const double midpoint = (value + next) / 2;
      const bool good = Half(value).bits == bits && static_cast<Number>(Half(-midpoint)) == rounded(-midpoint, dtype);
      if (!good) FAIL("bits " << bits);
    }
    CHECK(std::isnan(static_cast<float>(Half(NAN))));
  };
  check(nd::float16{}, DType::float16);
  check(nd::bfloat16{}, DType::bfloat16);
}

TEST_CASE("arrays print as NumPy's do") {
  CHECK(to_string(counting({2, 3}).transpose()) == "[[0 3]\n [1 4]\n [2 5]]");
  CHECK(to_string(counting({2, 1, 2})) == "[[[0 1]]\n\n [[2 3]]]");
  CHECK(to_string(NDArray::from<float>({1.5, -20, NAN})) == "[  1.5 -20.    nan]");
  CHECK(to_string(NDArray::from<double>({1e-5, 1.25})) == "[1.00e-05 1.25e+00]");
  CHECK(to_string(NDArray::from<bool>({true, false})) == "[ True False]");
  CHECK(to_string(NDArray::from<std::int8_t>({65})) == "[65]");
  CHECK(to_string(NDArray::scalar(7)) == "7");
  CHECK(to_string(NDArray::empty({0, 3})) == "[]");
  CHECK(to_string(counting({2000})) == "[   0    1    2 ... 1997 1998 1999]");
}

TEST_CASE("a context scope belongs to its thread") {
  const nd::Context own = nd::Context::cpu().with_memory(nd::Context::cpu().memory());
  const nd::ContextScope scope(own);
  CHECK(&nd::Context::current().state() == &own.state());
  bool shared = true;
  std::thread([&] { shared = &nd::Context::current().state() == &own.state(); }).join();
  CHECK_FALSE(shared);
}

TEST_CASE("a GPU that is not there is an error, never a silent CPU run") {
  CHECK_THROWS_AS(nd::Context::cuda(nd::cuda_device_count()), nd::DeviceError);
  CHECK(mentions(message_of<nd::ArgumentError>([] { nd::Device::parse("gpu"); }), {"cuda", "'gpu'"}));
}

}  // namespace
}  // namespace tests
