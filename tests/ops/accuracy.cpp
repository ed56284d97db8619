// Rounding, over far more values than the tables of cases hold.
#include <cmath>
#include <numbers>
#include <random>

#include "tests/support/checks.hpp"

namespace tests {
namespace {

template <class Half>
void check_conversions() {
  std::vector<Half> halves;
  std::vector<double> near_ties;
  for (unsigned bits = 0; bits <= 0xFFFF; ++bits) {
    halves.push_back(Half::from_bits(bits));
    const double low = halves.back(), next = Half::from_bits(bits + 1);
    const double tie = std::isinf(next) ? low + (low - Half::from_bits(bits - 1)) / 2 : (low + next) / 2;
    for (const double nudge : {0.0, 0x1p-23, -0x1p-23, 0x1p-50, -0x1p-50}) near_ties.push_back(tie * (1 + nudge));
    near_ties.push_back(low);
  }
  const auto check = [&]<class From, class To>(const std::vector<From>& given, To) {
    const auto got = nd::cast(nd::NDArray::from(given), {nd::dtype_of<To>}).template to_vector<To>();
    for (std::size_t i = 0; i < given.size(); ++i) {
      const double ours = got[i], wanted = To(static_cast<double>(given[i]));
      const bool same =
          std::isnan(wanted) ? std::isnan(ours) : ours == wanted && std::signbit(ours) == std::signbit(wanted);
      if (!same) FAIL(double(given[i]) << " became " << ours << ", not " << wanted);
    }
    CHECK(got.size() == given.size());
  };
  check(halves, float{});
  check(near_ties, Half{});
  check(std::vector<float>(near_ties.begin(), near_ties.end()), Half{});
}

TEST_CASE("every 16-bit float widens exactly, and every tie between two rounds to even", "[cpu]") {
  const nd::ContextScope scope(nd::Context::cpu());
  check_conversions<nd::float16>();
  check_conversions<nd::bfloat16>();
}

/// The worst error, in units of the last place, over values of every size, and those nearest to multiples of pi / 2.
template <class T>
long double worst_error(const std::string& op, long double (*exact)(long double)) {
  using Limits = std::numeric_limits<T>;
  std::mt19937_64 random(4);
  std::uniform_real_distribution<T> fraction(-1, 1);
  std::vector<T> x{0, -T{0}, 1, -1, INFINITY, -INFINITY, NAN, Limits::denorm_min(), Limits::max()};
  for (int i = 0; i < 20000; ++i) {
    const int exponent = i % 8 == 0 ? i / 8 % (2 * Limits::max_exponent + 20) - Limits::max_exponent - 20 : i % 12 - 4;
    x.push_back(std::ldexp(fraction(random), exponent));
  }
  for (int i = 1; i < 100; ++i) {
    for (const T near :
         {T(i * std::numbers::pi_v<long double> / 2), 1 - i * Limits::epsilon(), i * Limits::epsilon() - 1}) {
      x.push_back(near);
    }
  }

  const auto got = nd::execute(op, {nd::NDArray::from(x)})[0].template to_vector<T>();
  long double worst = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const long double wanted = exact(x[i]);
    const auto rounded = static_cast<T>(wanted);
    if (std::isnan(wanted) ? std::isnan(got[i]) : got[i] == rounded && std::signbit(got[i]) == std::signbit(rounded))
      continue;
    const long double error =
        std::abs(got[i] - wanted) / (std::nextafter(std::abs(rounded), Limits::infinity()) - std::abs(rounded));
    if (error <= worst && wanted != 0) continue;
    worst = std::isnan(error) || wanted == 0 ? INFINITY : error;
    UNSCOPED_INFO(op << '(' << x[i] << ") = " << got[i] << ", off by " << error);
  }
  return worst;
}

TEST_CASE("the CPU's vector maths is within 4 units of the last place", "[cpu]") {
  const nd::ContextScope scope(nd::Context::cpu());
  const std::pair<std::string, long double (*)(long double)> functions[] = {
      {"exp", expl},     {"expm1", expm1l}, {"log", logl},
      {"log1p", log1pl}, {"sin", sinl},     {"cos", cosl},
      {"asin", asinl},   {"acos", acosl},   {"atan", atanl},
      {"sinh", sinhl},   {"tanh", tanhl},   {"sigmoid", [](long double x) { return 1 / (1 + expl(-x)); }}};
  for (const auto& [op, exact] : functions) {
    CHECK(worst_error<float>(op, exact) <= 4);
    CHECK(worst_error<double>(op, exact) <= 4);
  }
}

TEST_CASE("gelu keeps its digits far into the tail", "[cpu][gelu]") {
  const nd::ContextScope scope(nd::Context::cpu());
  const auto exact = [](long double x) { return x == -INFINITY ? -0.0L : x / 2 * erfcl(-x / sqrtl(2)); };
  CHECK(worst_error<float>("gelu", exact) <= 12);
  CHECK(worst_error<double>("gelu", exact) <= 12);
}

TEST_CASE("float32 pow is the C library's, to a unit in the last place", "[cpu][pow]") {
  const nd::ContextScope scope(nd::Context::cpu());
  std::vector<float> values{0,   -0.0F, 1,        -1,        0.5, 2,     -2,   3,     -3,
                            149, -149,  INFINITY, -INFINITY, NAN, 1e-44, 3e38, -3e38, 16777215};
  std::mt19937_64 random(5);
  for (int i = 0; i < 200; ++i)
    values.push_back(std::ldexp(std::uniform_real_distribution<float>(-1, 1)(random), i % 10 - 2));
  const nd::NDArray x = nd::NDArray::from(values);
  const auto got = nd::pow(x.reshape({x.size(), 1}), x).to_vector<float>();
  REQUIRE(got.size() == values.size() * values.size());
  for (std::size_t i = 0; i < got.size(); ++i) {
    const float a = values[i / values.size()], b = values[i % values.size()], wanted = std::pow(a, b);
    const bool is_near = std::nextafter(got[i], wanted) == wanted && std::signbit(got[i]) == std::signbit(wanted);
    if (std::isnan(wanted) ? !std::isnan(got[i]) : !is_near) FAIL("pow(" << a << ", " << b << ") = " << got[i]);
  }
}

TEST_CASE("a table of 16-bit maths gives the bits that the function does", "[cpu][tables]") {
  const nd::ContextScope scope(nd::Context::cpu());
  const auto check = [&]<class Half>(Half) {
    std::vector<Half> halves;
    for (unsigned bits = 0; bits <= 0xFFFF; ++bits) halves.push_back(Half::from_bits(bits));
    const nd::NDArray x = nd::NDArray::from(halves), twice = nd::concat({x, x});
    for (const char* op : {"gelu", "sigmoid", "log2"}) {
      const auto direct = nd::execute(op, {x})[0].template to_vector<Half>();
      const auto looked_up = nd::execute(op, {twice})[0][nd::Range{.start = 1 << 16}].template to_vector<Half>();
      CHECK(std::ranges::equal(direct, looked_up, {}, &Half::bits, &Half::bits));
    }
  };
  check(nd::float16{});
  check(nd::bfloat16{});
}

TEST_CASE("softmax is within 4 units in the last place, down to the subnormals", "[cpu]") {
  const nd::ContextScope scope(nd::Context::cpu());
  constexpr std::int64_t kRows = 100000, kLength = 64;
  const nd::NDArray x = nd::full({.shape = {kRows, kLength}, .value = -INFINITY, .dtype = DType::float32});
  x.slice(nd::all, 0).fill(0);
  x.slice(nd::all, 1).assign(nd::linspace({.start = -110, .stop = 0, .count = kRows}));
  const auto given = x.slice(nd::all, 1).to_vector<float>(), got = nd::softmax(x).slice(nd::all, 1).to_vector<float>();
  double worst = 0;
  for (std::size_t i = 0; i < given.size(); ++i) {
    const double wanted = 1 / (1 + std::exp(-double{given[i]}));
    worst = std::max(worst, std::abs(got[i] - wanted) / std::ldexp(1.0, std::max(std::ilogb(wanted) - 23, -149)));
  }
  CHECK(worst <= 4);
}

}  // namespace
}  // namespace tests
