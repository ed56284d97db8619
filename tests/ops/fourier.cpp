// The Fourier transforms against the sums that define them, over any axes, lengths and layouts.
#include <algorithm>
#include <numbers>
#include <random>

#include "tests/support/complex.hpp"

namespace tests {
namespace {

using nd::FftNorm;
using nd::NDArray;
using namespace std::complex_literals;

/// The transform by its definition, one axis at a time and unscaled.
Complexes defined(const NDArray& x, const Extents& axes, int sign) {
  Complexes values = values_of(x);
  for (const std::int64_t axis : axes) {
    for (const Extents& line : sub_arrays({x.shape().begin(), x.shape().end()}, {axis})) {
      const std::size_t n = line.size();
      Complexes roots(n), sums(n);
      for (std::size_t k = 0; k < n; ++k)
        roots[k] = std::polar(1.0, sign * 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n));
      for (std::size_t i = 0; i < n * n; ++i) sums[i / n] += values[line[i % n]] * roots[i / n * (i % n) % n];
      for (std::size_t k = 0; k < n; ++k) values[line[k]] = sums[k];
    }
  }
  return values;
}

NDArray first_along(const NDArray& x, std::int64_t axis, std::int64_t count) {
  std::vector<nd::Index> subscripts(axis + 1, nd::all);
  subscripts.back() = nd::Range{0, count};
  return x.slice(subscripts);
}

void check_transforms(const Extents& shape, const Extents& axes, DType dtype, Layout layout, FftNorm norm) {
  INFO(to_string(shape) << " over " << to_string(axes) << " " << dtype << " " << to_string(layout) << " "
                        << option_names(norm)[static_cast<int>(norm)]);
  const double ulps = 64;
  double count = 1;
  for (const std::int64_t axis : axes) count *= static_cast<double>(shape[axis]);
  const double divisor = norm == FftNorm::backward ? 1 : norm == FftNorm::ortho ? std::sqrt(count) : count;
  const auto expected = [&](const NDArray& x, int sign) {
    return NDArray::from(x.shape(), defined(x, axes, sign)) / (sign < 0 ? divisor : count / divisor);
  };
  const NDArray z = noise(dtype, shape, layout), x = noise(nd::part_dtype(dtype), shape, layout);
  const Complexes before = values_of(z);
  CHECK(is_near(nd::fft(z, {axes, norm}), values_of(expected(z, -1)), ulps));
  const NDArray out = noise(dtype, shape, Layout::rotated);
  CHECK(is_near(nd::ifft(z, {axes, norm}, {.out = {out}}), values_of(expected(z, 1)), ulps));

  const std::int64_t length = shape[axes.back()];
  const NDArray half = nd::rfft(x, {axes, norm});
  CHECK(half.dtype() == dtype);
  CHECK(is_near(half, values_of(first_along(expected(x, -1), axes.back(), length / 2 + 1)), ulps));
  const NDArray back = noise(x.dtype(), shape, Layout::misaligned);
  CHECK(is_near(nd::irfft(half, {axes, length, norm}, {.out = {back}}), values_of(x), ulps));
  nd::irfft(z, {axes, length, norm});
  CHECK(values_of(z) == before);
}

TEST_CASE("transforms over random axes agree with their definition", "[fourier]") {
  on_each_backend([] {
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 150; ++trial) {
      Extents shape(1 + trial % 5), axes;
      for (std::int64_t& extent : shape) {
        extent = 1 + static_cast<std::int64_t>(random() % (shape.size() < 3 ? 40 : 5));
        axes.push_back(std::ssize(axes));
      }
      std::ranges::shuffle(axes, random);
      axes.resize(1 + random() % axes.size());
      check_transforms(shape, axes, kComplexDTypes[random() % 2], kLayouts[trial % std::size(kLayouts)],
                       static_cast<FftNorm>(trial % 3));
    }
  });
}

TEST_CASE("transforms of prime lengths, and of enough lines for several threads, agree with their definition",
          "[fourier]") {
  on_each_backend([] {
    check_transforms({509}, {0}, DType::complex64, Layout::misaligned, FftNorm::backward);
    check_transforms({4099, 17}, {1}, DType::complex64, Layout::c, FftNorm::ortho);
    check_transforms({9, 8, 1001}, {0, 1}, DType::complex128, Layout::c, FftNorm::backward);
  });
}

TEST_CASE("a transform's bits do not depend on the number of threads", "[fourier]") {
  const nd::ContextScope scope(nd::Context::cpu());
  const NDArray x = noise(DType::float32, {3, 301, 250});
  const auto with_threads = [&](int threads) {
    const int usual = nd::cpu_threads();
    nd::set_cpu_threads(threads);
    const Complexes values = values_of(nd::rfft(x, {.axes = {1, 2}}));
    nd::set_cpu_threads(usual);
    return values;
  };
  CHECK((with_threads(1) == with_threads(5)));
}

TEST_CASE("transforms give known answers", "[fourier]") {
  on_each_backend([] {
    const NDArray x = NDArray::from<int>({1, 2, 3, 4});
    CHECK(is_near(nd::fft(x), {10, -2. + 2i, -2, -2. - 2i}, 2));
    CHECK(nd::fft(x).dtype() == DType::complex128);
    CHECK(nd::rfft(x.astype(DType::bfloat16)).dtype() == DType::complex64);
    CHECK(is_near(nd::fft(x, {.axes = nd::Axes::none()}), {1, 2, 3, 4}, 0));
    CHECK(nd::rfft(nd::zeros({0, 6})).shape() == nd::Shape{0, 4});

    // The imaginary parts of the constant and Nyquist terms count for nothing, and missing frequencies for 0.
    const NDArray half = NDArray::from<Complex>({10. + 9i, -2. + 2i, -2. + 9i});
    CHECK(is_near(nd::irfft(half), {1, 2, 3, 4}, 2));
    CHECK(is_near(nd::irfft(half, {.length = 2}), {4, 6}, 2));
    CHECK(is_near(nd::irfft(half, {.length = 1}), {10}, 2));
    CHECK(is_near(nd::irfft(half[nd::Range{0, 1}], {.length = 5}), {2, 2, 2, 2, 2}, 2));

    const NDArray z = x.astype(DType::complex64);
    nd::fft(z, {}, {.out = {z}});
    CHECK(is_near(z, {10, -2. + 2i, -2, -2. - 2i}, 2));
  });
}

TEST_CASE("transforms can be recorded", "[fourier][graph]") {
  on_each_backend([] {
    const NDArray x = noise(DType::float32, {6, 30});
    nd::Graph graph([&] { return nd::Arrays{nd::irfft(nd::rfft(x, {.axes = {0, 1}}) * 2, {.axes = {0, 1}})}; });
    x.assign(noise(DType::float32, {6, 30}, Layout::c, 3));
    CHECK(is_near(graph.replay()[0], values_of(x * 2), 16));
  });
}

TEST_CASE("transforms refuse what has no meaning", "[fourier]") {
  const NDArray x = nd::zeros({3, 0, 1});
  CHECK(mentions(message_of<nd::ShapeError>([&] { nd::fft(x, {.axes = 1}); }), {"fft", "axis 1"}));
  CHECK(mentions(message_of<nd::ArgumentError>([&] { nd::irfft(x); }), {"irfft", "'length'"}));
  CHECK(mentions(message_of<nd::ArgumentError>([&] { nd::irfft(x, {.length = 0}); }), {"'length'", "0"}));
  CHECK(mentions(message_of<nd::ArgumentError>([&] { nd::rfft(x, {.axes = nd::Axes::none()}); }), {"'axes'"}));
  CHECK(mentions(message_of<nd::DTypeError>([&] { nd::rfft(x.astype(DType::complex64)); }), {"rfft", "complex64"}));
  CHECK_THROWS_AS(nd::fft(x, {.axes = {0, -3}}), nd::Error);
  CHECK_THROWS_AS(nd::fft(NDArray::scalar(1.0)), nd::Error);
}

}  // namespace
}  // namespace tests
